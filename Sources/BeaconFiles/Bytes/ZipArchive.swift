import Foundation

/// Finds the one table in a ZIP file, such as `beacons.csv` in NeoStumbler's export.
struct ZipArchive {
  struct Entry {
    let name: String
    let method: Int
    /// The checksum and the unpacked size, which is also how gzip ends.
    let trailer: [UInt8]
    var range: Range<Int>

    /// ZIP and gzip wrap the same compressed data, so one inflater serves both.
    func content(from packed: ByteStream) throws -> ByteStream {
      if method == 0 { return packed }
      guard method == 8 else { throw ZipArchive.unreadable }
      var header: [UInt8]? = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF]
      var trailer: [UInt8]? = trailer
      return try ByteStream { try header.take() ?? packed.next() ?? trailer.take() }.unpacked()
    }
  }

  static let signature: [UInt8] = [0x50, 0x4B, 3, 4]
  static let workbookRefusal = FileError(
    "this is a spreadsheet's own format, which is not read; save the sheet as CSV")
  private static let unreadable = FileError("this ZIP archive cannot be read; unzip it first")

  let range: Range<Int>
  let read: (Range<Int>) throws -> [UInt8]

  var isArchive: Bool {
    get throws { try range.lowerBound == 0 && read(range.prefix(4)) == Self.signature }
  }

  func table() throws -> Entry {
    let all = try entries().filter { !$0.name.hasSuffix("/") && !$0.name.hasPrefix("__MACOSX") }
    if all.contains(where: { ["[Content_Types].xml", "content.xml"].contains($0.name) }) {
      throw Self.workbookRefusal
    }
    let named = all.first { $0.name.split(separator: "/").last == "beacons.csv" }
    guard var entry = named ?? (all.count == 1 ? all.first : nil) else {
      throw FileError(
        "this ZIP archive holds \(all.count) files and no beacons.csv; unzip it and import one")
    }
    let start = entry.range.lowerBound
    let header = try read(start..<start + 30)
    guard header.count == 30, header[6] & 1 == 0 else { throw Self.unreadable }
    let data = start + 30 + header.number(at: 26, size: 2) + header.number(at: 28, size: 2)
    entry.range = data..<data + entry.range.count
    return entry
  }

  /// Reads the central directory, since a streamed archive has its sizes nowhere else.
  private func entries() throws -> [Entry] {
    let tail = try read(range.suffix(22 + 0xFFFF))
    let end = tail.indices.dropLast(21).last { tail[$0...].starts(with: [0x50, 0x4B, 5, 6]) }
    guard let end else { throw Self.unreadable }
    let (size, start) = (tail.number(at: end + 12, size: 4), tail.number(at: end + 16, size: 4))
    guard size < 1 << 22, start < range.upperBound else { throw Self.unreadable }
    let directory = try read(start..<start + size)
    var (entries, position) = ([Entry](), 0)
    while position + 46 <= directory.count {
      func number(_ offset: Int, _ size: Int) -> Int {
        directory.number(at: position + offset, size: size)
      }
      let name = directory[(position + 46)...].prefix(number(28, 2))
      let trailer =
        directory[position + 16..<position + 20] + directory[position + 24..<position + 28]
      entries.append(
        Entry(
          name: String(decoding: name, as: UTF8.self), method: number(10, 2),
          trailer: Array(trailer), range: number(42, 4)..<number(42, 4) + number(20, 4)))
      position += 46 + number(28, 2) + number(30, 2) + number(32, 2)
    }
    return entries
  }
}

extension [UInt8] {
  fileprivate func number(at start: Int, size: Int) -> Int {
    self[start..<start + size].reversed().reduce(0) { $0 << 8 | Int($1) }
  }
}
