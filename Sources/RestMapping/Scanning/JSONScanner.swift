import Foundation

/// Checks JSON text in one pass, without recursion, and lists where its values are.
///
/// The text must be followed by `padding` zero bytes. No rule accepts a zero byte, so every loop
/// stops there without a bounds check.
struct JSONScanner {
  static let padding = 16
  private static let ones: UInt64 = 0x0101_0101_0101_0101

  private struct Container {
    let token: Int
    let closer: UInt8
    var members = 0
    /// A bit for the hash of each key so far.
    var keyHashes: UInt64 = 0
  }

  private let bytes: UnsafePointer<UInt8>
  private let length: Int
  private var position = 0
  private var capacity: Int
  private var count = 0
  /// From `malloc`, which can grow a large block without copying it. The caller frees it.
  private(set) var tokens: UnsafeMutablePointer<JSONToken>

  init(bytes: UnsafePointer<UInt8>, length: Int) {
    self.bytes = bytes
    self.length = length
    capacity = length / 6 + 8
    tokens = malloc(capacity * MemoryLayout<JSONToken>.stride)
      .bindMemory(to: JSONToken.self, capacity: capacity)
  }

  // Everything that changes the scanner is inlined, so that its state can live in registers.
  @inline(__always)
  mutating func scan(maxDepth: Int) throws(MappingError) {
    if bytes[0] == 0xEF, bytes[1] == 0xBB, bytes[2] == 0xBF { position = 3 }
    var parents: [Container] = []
    var open = Container(token: 0, closer: 0)
    while true {
      if open.closer == "}" { try scanKey(of: &open) }
      open.members &+= 1
      let first = skipSpace()
      if first == "{" || first == "[" {
        guard parents.count < maxDepth else {
          throw failure("the JSON is nested more than \(maxDepth) levels deep", kind: .tooDeep)
        }
        parents.append(open)
        open = Container(token: count, closer: first + 2)
        append(start: position, link: 0)
        position &+= 1
        if skipSpace() != open.closer { continue }
      } else if first == "\"" {
        try scanString()
      } else {
        try scanWord(startingWith: first)
      }
      while true {
        let next = skipSpace()
        if open.closer == 0 {
          guard position == length else { throw unexpected("the end of the text") }
          return
        }
        if next == "," { break }
        guard next == open.closer else {
          throw unexpected("',' or '\(Unicode.Scalar(open.closer))'")
        }
        position &+= 1
        append(start: position, link: open.members)
        tokens[open.token].link |= UInt32(truncatingIfNeeded: count) | JSONToken.containerFlag
        open = parents.removeLast()
      }
      position &+= 1
    }
  }

  @inline(__always)
  private mutating func append(start: Int, link: Int) {
    if count == capacity { grow() }
    tokens[count] = JSONToken(
      start: UInt32(truncatingIfNeeded: start), link: UInt32(truncatingIfNeeded: link))
    count &+= 1
  }

  @inline(__always)
  private mutating func grow() {
    capacity &*= 2
    tokens = realloc(tokens, capacity * MemoryLayout<JSONToken>.stride)
      .bindMemory(to: JSONToken.self, capacity: capacity)
  }

  @inline(__always)
  private mutating func skipSpace() -> UInt8 {
    while bytes[position].isJSONSpace { position &+= 1 }
    return bytes[position]
  }

  @inline(__always)
  private mutating func scanKey(of object: inout Container) throws(MappingError) {
    guard skipSpace() == "\"" else { throw unexpected("a key in double quotes") }
    let start = position
    try scanString()
    let ends = Int(bytes[start &+ 1]) &* 7 &+ Int(bytes[position &- 2])
    let hash: UInt64 = 1 &<< UInt64(truncatingIfNeeded: ends &* 3 &+ position &- start)
    if tokens[count &- 1].link >= JSONToken.escapeFlag
      || (object.keyHashes & hash != 0 && mayRepeatKey(in: object))
    {
      tokens[object.token].link = JSONToken.oddKeysFlag
    }
    object.keyHashes |= hash
    guard skipSpace() == ":" else { throw unexpected("':'") }
    position &+= 1
  }

  /// Compares the key just scanned with those before it, unless they are too many.
  @inline(__always)
  private func mayRepeatKey(in object: Container) -> Bool {
    guard object.members < 64 else { return true }
    let new = tokens[count &- 1]
    var key = object.token &+ 1
    while key < count &- 1 {
      let (old, value) = (tokens[key], tokens[key &+ 1])
      if old.link &- old.start == new.link &- new.start,
        areSame(bytes + Int(old.start), bytes + Int(new.start), count: new.target &- Int(new.start))
      {
        return true
      }
      key = value.link >= JSONToken.containerFlag ? value.target : key &+ 2
    }
    return false
  }

  @inline(__always)
  private mutating func scanWord(startingWith first: UInt8) throws(MappingError) {
    let start = position
    if first.isDigit || first == "-" {
      try scanNumber()
    } else if !(skip("true") || skip("false") || skip("null")) {
      throw unexpected("a value")
    }
    append(start: start, link: position)
  }

  @inline(__always)
  private mutating func skip(_ word: StaticString) -> Bool {
    guard memcmp(bytes + position, word.utf8Start, word.utf8CodeUnitCount) == 0 else {
      return false
    }
    position += word.utf8CodeUnitCount
    return true
  }

  @inline(__always)
  private mutating func scanNumber() throws(MappingError) {
    if bytes[position] == "-" { position &+= 1 }
    if bytes[position] == "0" { position &+= 1 } else { try scanDigits() }
    if bytes[position] == "." {
      position &+= 1
      try scanDigits()
    }
    if bytes[position] | 0x20 == "e" {
      position += bytes[position + 1] == "-" || bytes[position + 1] == "+" ? 2 : 1
      try scanDigits()
    }
  }

  @inline(__always)
  private mutating func scanDigits() throws(MappingError) {
    var end = position
    while true {
      // Eight at a time: after the mask, a digit is below 10, and anything else sets its top bit.
      let values = word(at: end) ^ (Self.ones &* 0x30)
      let stops = (values | (values &+ Self.ones &* 0x76)) & (Self.ones &* 0x80)
      if stops != 0 {
        end &+= stops.trailingZeroBitCount / 8
        break
      }
      end &+= 8
    }
    guard end > position else { throw unexpected("a digit") }
    position = end
  }

  @inline(__always)
  private mutating func scanString() throws(MappingError) {
    let start = position
    var flag = 0
    position &+= 1
    while true {
      skipPlainText()
      let byte = bytes[position]
      if byte == "\"" { break }
      if byte == "\\" {
        flag = Int(JSONToken.escapeFlag)
        guard let escape = JSONEscape(at: bytes + position) else {
          throw failure("invalid JSON: a broken escape or an unpaired surrogate")
        }
        position += escape.length
      } else if byte >= 0x80 {
        try scanMultibyteCharacter()
      } else {
        throw unexpected("a closing quote")
      }
    }
    position &+= 1
    append(start: start, link: position | flag)
  }

  /// Moves, eight bytes at a time, to the next quote, backslash, control or non-ASCII byte.
  @inline(__always)
  private mutating func skipPlainText() {
    let ones = Self.ones
    while true {
      let word = word(at: position)
      let quotes = (word ^ (ones &* 0x22)) &- ones
      let backslashes = (word ^ (ones &* 0x5C)) &- ones
      let stops = (quotes | backslashes | (word &- ones &* 0x20) | word) & (ones &* 0x80)
      if stops != 0 {
        position &+= stops.trailingZeroBitCount / 8
        return
      }
      position &+= 8
    }
  }

  @inline(__always)
  private func word(at offset: Int) -> UInt64 {
    UnsafeRawPointer(bytes + offset).loadUnaligned(as: UInt64.self).littleEndian
  }

  /// Follows table 3-7 of the Unicode Standard, which rules out overlong forms and surrogates.
  @inline(__always)
  private mutating func scanMultibyteCharacter() throws(MappingError) {
    let lead = bytes[position]
    let size = (~lead).leadingZeroBitCount
    let lowest: UInt8 = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80
    let highest: UInt8 = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF
    guard (0xC2...0xF4).contains(lead), (lowest...highest).contains(bytes[position + 1]),
      (2..<size).allSatisfy({ [start = bytes + position] in start[$0] & 0xC0 == 0x80 })
    else { throw failure("invalid JSON: the text is not UTF-8") }
    position += size
  }

  private func unexpected(_ expectation: String) -> MappingError {
    let byte = bytes[position]
    if length >= 2, bytes[0] >= 0xFE || (bytes[0] == 0) != (bytes[1] == 0) {
      return failure("invalid JSON: the text is not UTF-8 (it may be UTF-16)")
    }
    let found =
      position >= length
      ? "the end of the text"
      : (0x21...0x7E).contains(byte) ? "'\(Unicode.Scalar(byte))'" : "byte \(byte)"
    return failure("invalid JSON: expected \(expectation), found \(found)")
  }

  private func failure(_ reason: String, kind: MappingError.Kind = .syntax) -> MappingError {
    var (line, column) = (1, 1)
    for byte in UnsafeBufferPointer(start: bytes, count: position) where byte & 0xC0 != 0x80 {
      (line, column) = byte == "\n" ? (line + 1, 1) : (line, column + 1)
    }
    return MappingError(kind, "\(reason) at line \(line), column \(column)")
  }
}

extension UInt8 {
  @inline(__always)
  var isDigit: Bool { self &- 0x30 < 10 }

  @inline(__always)
  var isJSONSpace: Bool {
    self <= 0x20 && (self == 0x20 || self == 0x0A || self == 0x0D || self == 0x09)
  }

  /// The value of this byte as a hexadecimal digit in either case.
  package var hexDigitValue: UInt8? {
    isDigit ? self - 0x30 : (self | 0x20) &- 0x61 < 6 ? (self | 0x20) - 0x57 : nil
  }

  /// Compares a byte with an ASCII character.
  @inline(__always)
  static func == (byte: UInt8, character: Unicode.Scalar) -> Bool {
    UInt32(byte) == character.value
  }
}
