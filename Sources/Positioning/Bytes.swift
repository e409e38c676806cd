/// Stored state that cannot be read.
package struct DamagedState: Error, Equatable, CustomStringConvertible {
  package let subject: String
  package let reason: String
  package var description: String { "The stored \(subject) is damaged: \(reason)." }
}

/// Reads a version byte, and then whole numbers of seven bits a byte, lowest first.
struct ByteReader {
  private let subject: String
  private var rest: ArraySlice<UInt8>

  init(_ bytes: [UInt8], holding subject: String, version: UInt8) throws {
    self.subject = subject
    rest = bytes.dropFirst()
    try require(bytes.first == version, "version \(bytes.first ?? 0) is unknown")
  }

  var isAtEnd: Bool { rest.isEmpty }

  func require(_ holds: Bool, _ reason: @autoclosure () -> String) throws {
    guard holds else { throw DamagedState(subject: subject, reason: reason()) }
  }

  mutating func word() throws -> UInt64 {
    var word: UInt64 = 0
    for shift in stride(from: 0, to: 64, by: 7) {
      guard let byte = rest.popFirst() else { break }
      word |= UInt64(byte & 0x7F) << shift
      if byte < 0x80 { return word }
    }
    throw DamagedState(subject: subject, reason: "a number is cut short")
  }

  mutating func integer(in range: ClosedRange<Int>) throws -> Int {
    let integer = Int(truncatingIfNeeded: try word())
    try require(range.contains(integer), "a number is out of range")
    return integer
  }

  mutating func number(in range: ClosedRange<Double>) throws -> Double {
    let number = Double(bitPattern: try word())
    try require(range.contains(number), "a number is out of range")
    return number
  }

  /// A count of things that each take a byte at least.
  mutating func count() throws -> Int { try integer(in: 0...rest.count) }

  mutating func block() throws -> [UInt8] {
    let count = try count()
    try require(count <= rest.count, "it is cut short")
    defer { rest = rest.dropFirst(count) }
    return Array(rest.prefix(count))
  }

  /// A cell that is stored as its distance from the one before.
  mutating func cell(after previous: SurveyCell?) throws -> SurveyCell {
    let cell = SurveyCell(bits: try (previous?.bits ?? 0) &+ word())
    try require(previous.map { $0 < cell } ?? true, "the cells are out of order")
    return cell
  }
}

extension [UInt8] {
  mutating func append(varying word: UInt64) {
    var word = word
    while word >= 0x80 {
      append(UInt8(truncatingIfNeeded: word) | 0x80)
      word >>= 7
    }
    append(UInt8(word))
  }

  mutating func append(block: [UInt8]) {
    append(varying: UInt64(block.count))
    self += block
  }
}

/// A one-to-one hash that, unlike `Hasher`, is the same in every process.
func scrambled(_ value: UInt64) -> UInt64 {
  let odd: UInt64 = 0x9E37_79B9_7F4A_7C15
  let once = (value ^ value >> 32) &* odd
  return (once ^ once >> 29) &* odd
}

func stableHash(of bytes: some Sequence<UInt8>) -> UInt64 {
  bytes.reduce(1) { scrambled($0 &+ UInt64($1) &+ 1) }
}
