import CLinux

package enum Allocator {
  /// Allows an arena for each serving thread and one more. Call it before starting threads.
  ///
  /// By default each of the database's threads gets an arena too. Every arena keeps the most that
  /// it ever held, so memory creeps up as heavy work happens to reach one thread after another.
  package static func limitArenas(servingThreads: Int) {
    mallopt(M_ARENA_MAX, Int32(servingThreads + 1))
  }

  /// Keeps the memory of replies for the next ones, and gives larger blocks straight back.
  ///
  /// By default glibc returns each large reply's pages, and having them zeroed again was a third
  /// of the time that a reply of 400 kB took.
  static func keepReplyPages() {
    mallopt(M_MMAP_THRESHOLD, 1 << 20)
    mallopt(M_TRIM_THRESHOLD, 16 << 20)
  }
}
