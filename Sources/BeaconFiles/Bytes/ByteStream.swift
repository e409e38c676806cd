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

  private func readAhead(_ count: Int) throws {
    while ahead.count < count, !hasEnded {
      if let chunk = try produce() { ahead += chunk } else { hasEnded = true }
    }
  }

  /// The content, if this is gzip.
  func unpacked() throws -> ByteStream {
    try readAhead(4)
    guard Gzip.hasSignature(ahead) else { return self }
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

  /// The text without its byte order mark, and converted if it is UTF-16 or UTF-32.
  func asUTF8() throws -> ByteStream {
    try readAhead(4)
    if ahead.starts(with: ZipArchive.signature) {
      throw FileError("a ZIP archive is read only as a file of its own; unzip it, or give its path")
    }
    if ahead.starts(with: [0xD0, 0xCF, 0x11, 0xE0]) { throw ZipArchive.workbookRefusal }
    if skip([0xEF, 0xBB, 0xBF]) { return self }
    if skip([0xFF, 0xFE, 0, 0]) { return converted(unitSize: 4, isBigEndian: false) }
    if skip([0, 0, 0xFE, 0xFF]) { return converted(unitSize: 4, isBigEndian: true) }
    let zeros = ahead.prefix(4).map { $0 == 0 }
    if skip([0xFF, 0xFE]) || zeros == [false, true, false, true] {
      return converted(unitSize: 2, isBigEndian: false)
    }
    if skip([0xFE, 0xFF]) || zeros == [true, false, true, false] {
      return converted(unitSize: 2, isBigEndian: true)
    }
    return self
  }

  private func skip(_ mark: [UInt8]) -> Bool {
    guard ahead.starts(with: mark) else { return false }
    ahead.removeFirst(mark.count)
    return true
  }

  private func converted(unitSize: Int, isBigEndian: Bool) -> ByteStream {
    var (unit, filled, lead) = (UInt32(0), 0, UInt32?.none)
    return ByteStream {
      guard let chunk = try self.next() else { return nil }
      var text: [UInt8] = []
      for byte in chunk {
        unit = isBigEndian ? unit << 8 | UInt32(byte) : unit | UInt32(byte) << (8 * filled)
        filled += 1
        guard filled == unitSize else { continue }
        if let lead, (0xDC00...0xDFFF).contains(unit) {
          unit = 0x10000 + (lead - 0xD800) << 10 + (unit - 0xDC00)
        }
        lead = (0xD800...0xDBFF).contains(unit) ? unit : nil
        if lead == nil { UTF8.encode(Unicode.Scalar(unit) ?? "\u{FFFD}") { text.append($0) } }
        (unit, filled) = (0, 0)
      }
      return text
    }
  }
}
