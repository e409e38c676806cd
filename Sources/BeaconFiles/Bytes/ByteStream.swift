import Gzip

/// Bytes that come a chunk at a time.
final class ByteStream {
  static let chunkSize = 1 << 16

  private let produce: () throws -> [UInt8]?
  private var ahead: [UInt8] = []
  private var hasEnded = false

  init(_ produce: @escaping () throws -> [UInt8]?) {
    self.produce = produce
  }

  convenience init(_ bytes: [UInt8]) {
    self.init { nil }
    ahead = bytes
  }

  func next() throws -> [UInt8]? {
    try readAhead(1)
    defer { ahead = [] }
    return ahead.isEmpty ? nil : ahead
  }

  /// The next four bytes, which stay unread.
  func signature() throws -> [UInt8] {
    try readAhead(4)
    return Array(ahead.prefix(4))
  }

  /// Passes up to four bytes, if they come next.
  func skip(_ mark: [UInt8]) throws -> Bool {
    guard try signature().starts(with: mark) else { return false }
    ahead.removeFirst(mark.count)
    return true
  }

  private func readAhead(_ count: Int) throws {
    while ahead.count < count, !hasEnded {
      if let chunk = try produce() { ahead += chunk } else { hasEnded = true }
    }
  }

  /// The content, if this is gzip. That is zlib's job, since libarchive skips gzip's checksum.
  func unpacked() throws -> ByteStream {
    guard Gzip.hasSignature(try signature()) else { return self }
    let inflater = Inflater()
    return ByteStream {
      do {
        while true {
          if let piece = try inflater.next() { return piece }
          guard let chunk = try self.next() else { break }
          inflater.feed(chunk)
        }
        try inflater.finish()
        return nil
      } catch let error as GzipError {
        throw DamagedFile(cause: "\(error)")
      }
    }
  }
}
