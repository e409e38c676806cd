import CMicroHTTPD

enum Allocator {
  /// Keeps the memory of replies for the next ones, and gives larger blocks straight back.
  ///
  /// By default glibc returns each large reply's pages, and having them zeroed again was a third
  /// of the time that a reply of 400 kB took.
  static func keepReplyPages() {
    mallopt(M_MMAP_THRESHOLD, 1 << 20)
    mallopt(M_TRIM_THRESHOLD, 16 << 20)
  }
}
