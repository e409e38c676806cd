import BeaconContract
import Foundation

/// A character encoding that iconv knows.
package struct TextEncoding: Sendable {
  fileprivate let name: String

  fileprivate init(known name: String) {
    self.name = name
  }

  package init?(named name: String) {
    self.name = name
    guard !name.isEmpty, (try? Converter(from: self)) != nil else { return nil }
  }

  fileprivate var unitSize: Int {
    let sizes = ["utf16": 2, "ucs2": 2, "utf32": 4, "ucs4": 4]
    return sizes.first { Vocabulary.word(name).hasPrefix($0.key) }?.value ?? 1
  }
}

/// Turns a file's bytes into UTF-8, and names the lines where that is in doubt.
final class TextDecoder {
  private static let marks: [(bytes: [UInt8], name: String)] = [
    ([0xEF, 0xBB, 0xBF], "UTF-8"), ([0xFF, 0xFE, 0, 0], "UTF-32LE"),
    ([0, 0, 0xFE, 0xFF], "UTF-32BE"), ([0xFF, 0xFE], "UTF-16LE"), ([0xFE, 0xFF], "UTF-16BE"),
  ]
  private static let refusals: [(start: [UInt8], reason: String)] = [
    (
      ZipArchive.signature,
      "a workbook or ZIP archive is read only as a file of its own; give its path"
    ),
    (
      [0xD0, 0xCF, 0x11, 0xE0],
      "this is an .xls workbook, or one with a password; save it as .xlsx or CSV, without one"
    ),
    (
      Array("bpli".utf8),
      "this is a binary property list; convert it with: plutil -convert xml1 FILE"
    ),
  ]

  private let report: Report
  private var pending: [UInt8] = []
  private var lines = LineCount()

  private init(report: Report) {
    self.report = report
  }

  /// A byte order mark counts first, and then `encoding`.
  static func text(of bytes: ByteStream, in encoding: TextEncoding?, report: Report) throws
    -> ByteStream
  {
    let start = try bytes.signature()
    if let refusal = refusals.first(where: { start.starts(with: $0.start) }) {
      throw FileError(refusal.reason)
    }
    let marked = try marks.first { try bytes.skip($0.bytes) }?.name
    let wide = [[false, true, false, true]: "UTF-16LE", [true, false, true, false]: "UTF-16BE"]
    let known =
      marked.map(TextEncoding.init(known:)) ?? encoding
      ?? wide[start.map { $0 == 0 }].map(TextEncoding.init(known:))
    let converter = try Converter(from: known ?? TextEncoding(known: "WINDOWS-1252"))
    let decoder = TextDecoder(report: report)
    var hasEnded = false
    return ByteStream {
      guard !hasEnded else { return nil }
      let chunk = try bytes.next()
      hasEnded = chunk == nil
      decoder.pending += chunk ?? []
      return try known == nil
        ? decoder.readUTF8(orElse: converter, isLast: hasEnded)
        : decoder.read(with: converter, isLast: hasEnded)
    }
  }

  private func read(with converter: Converter, isLast: Bool) throws -> [UInt8] {
    let (text, faults) = converter.convert(&pending, isLast: isLast)
    var counted = 0
    for fault in faults {
      for byte in text[counted..<fault] { lines.pass(byte) }
      counted = fault
      try report.warn(
        "line \(lines.line): bytes that are not \(converter.encoding.name) were read as \u{FFFD}",
        of: "\(lines.line)", among: "lines with such bytes")
    }
    for byte in text[counted...] { lines.pass(byte) }
    return text
  }

  /// Decides for each line, since files get joined and appended to.
  private func readUTF8(orElse converter: Converter, isLast: Bool) throws -> [UInt8] {
    let ready = Array(pending.prefix(isLast ? pending.count : decidableCount))
    pending.removeFirst(ready.count)
    if ready.isUTF8 {
      for byte in ready { lines.pass(byte) }
      return ready
    }
    var (text, rest) = ([UInt8](), ready[...])
    while !rest.isEmpty {
      var line = Array(rest[...(rest.firstIndex(where: \.endsLine) ?? rest.endIndex - 1)])
      rest = rest.dropFirst(line.count)
      if !line.isUTF8 {
        var bytes = line
        line = converter.convert(&bytes, isLast: true).text
        if !ready.prefix(1_000).contains(0) { try warnOfGuess(line) }
      }
      for byte in line { lines.pass(byte) }
      text += line
    }
    return text
  }

  /// An unfinished line waits, from its first byte that is not ASCII, until it is too long to.
  private var decidableCount: Int {
    let start = pending.lastIndex(where: \.endsLine) ?? 0
    guard let first = pending[start...].firstIndex(where: { $0 >= 0x80 }) else {
      return pending.count
    }
    guard pending.count - first > 4 * ByteStream.chunkSize else { return first }
    return pending.suffix(4).lastIndex { $0 & 0xC0 != 0x80 } ?? pending.count
  }

  private func warnOfGuess(_ line: [UInt8]) throws {
    var sample: String {
      let cells = line.split { $0.endsLine || ",;\t|\"<>".utf8.contains($0) }
      return String(decoding: cells.first { $0.contains { $0 >= 0x80 } } ?? [], as: UTF8.self)
    }
    try report.warn(
      "line \(lines.line): the text is not UTF-8, so it was read as Windows-1252, which gives "
        + "\(sample.quoted); if that is wrong, name the encoding, as in --encoding GBK",
      about: "encoding")
  }
}

/// iconv, from one encoding to UTF-8.
private final class Converter {
  let encoding: TextEncoding
  private let unitSize: Int
  private let handle: iconv_t
  private var buffer = [UInt8](repeating: 0, count: ByteStream.chunkSize)

  init(from encoding: TextEncoding) throws(FileError) {
    guard let handle = iconv_open("UTF-8", encoding.name), Int(bitPattern: handle) != -1 else {
      throw FileError("this system's iconv does not know \(encoding.name.quoted)")
    }
    (self.encoding, self.handle, unitSize) = (encoding, handle, encoding.unitSize)
  }

  deinit { iconv_close(handle) }

  /// Leaves in `input` only an unfinished character. `faults` are where U+FFFD was put in.
  func convert(_ input: inout [UInt8], isLast: Bool) -> (text: [UInt8], faults: [Int]) {
    var (text, faults) = ([UInt8](), [Int]())
    var left = input.count
    input.withUnsafeMutableBytes { bytes in
      var next = bytes.baseAddress?.assumingMemoryBound(to: CChar.self)
      while left > 0 {
        let failure = step(&next, &left, into: &text)
        if failure == EINVAL, !isLast { break }
        guard failure == EILSEQ || failure == EINVAL else { continue }
        faults.append(text.count)
        text += "\u{FFFD}".utf8
        let size = min(unitSize, left)
        (next, left) = (next?.advanced(by: size), left - size)
      }
    }
    input.removeFirst(input.count - left)
    // Some encodings hold a letter back until they see whether an accent follows.
    if isLast { _ = step(nil, nil, into: &text) }
    return (text, faults)
  }

  private func step(
    _ input: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>?,
    _ left: UnsafeMutablePointer<Int>?, into text: inout [UInt8]
  ) -> Int32 {
    buffer.withUnsafeMutableBytes { bytes in
      var (next, room) = (bytes.baseAddress?.assumingMemoryBound(to: CChar.self), bytes.count)
      let failure = iconv(handle, input, left, &next, &room) == -1 ? errno : 0
      text += bytes.dropLast(room)
      return failure
    }
  }
}

extension [UInt8] {
  fileprivate var isUTF8: Bool {
    reduce(0, |) < 0x80 || String(decoding: self, as: UTF8.self).utf8.elementsEqual(self)
  }
}
