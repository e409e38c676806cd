package import Foundation

/// Appends JSON to a buffer. The caller supplies the brackets and commas.
package struct JSONWriter: Sendable {
  package var bytes: [UInt8] = []

  package init() {}

  package mutating func raw(_ text: StaticString) {
    text.withUTF8Buffer { bytes.append(contentsOf: $0) }
  }

  package mutating func raw(_ text: UnsafeBufferPointer<UInt8>) {
    bytes.append(contentsOf: text)
  }

  package mutating func raw(_ text: String.UTF8View) {
    bytes.append(contentsOf: text)
  }

  package mutating func raw(_ text: some Sequence<UInt8>) {
    bytes.append(contentsOf: text)
  }

  package mutating func string(_ text: String) {
    var text = text
    bytes.append(UInt8(ascii: "\""))
    text.withUTF8 { text in
      var start = 0
      for position in 0..<text.count {
        let byte = text[position]
        guard byte < 0x20 || byte == "\"" || byte == "\\" else { continue }
        bytes.append(contentsOf: UnsafeBufferPointer(rebasing: text[start..<position]))
        escape(byte)
        start = position + 1
      }
      bytes.append(contentsOf: UnsafeBufferPointer(rebasing: text[start...]))
    }
    bytes.append(UInt8(ascii: "\""))
  }

  package mutating func number(_ value: Int) {
    if value < 0 { bytes.append(UInt8(ascii: "-")) }
    digits(UInt64(value.magnitude))
  }

  /// Writes the shortest text that reads back as `value`, or `null` if it is not finite.
  package mutating func number(_ value: Double) {
    guard value.isFinite else { return raw("null") }
    if let whole = UInt64(exactly: abs(value)), whole <= 1 << 53 {
      if value.sign == .minus { bytes.append(UInt8(ascii: "-")) }
      return digits(whole)
    }
    // Coordinates have seven decimals at most. With so few digits, no other text is as short.
    let scaled = (abs(value) * 1e7).rounded()
    if (1e4..<1e14).contains(scaled), scaled / 1e7 == abs(value) {
      var (number, decimals) = (UInt64(scaled), 7)
      while number % 10 == 0 { (number, decimals) = (number / 10, decimals - 1) }
      if value < 0 { bytes.append(UInt8(ascii: "-")) }
      return digits(number, decimals: decimals)
    }
    var text = value.description
    text.withUTF8 { bytes.append(contentsOf: $0) }
  }

  /// Writes a quoted ISO 8601 date.
  package mutating func date(_ date: Date) {
    bytes.append(UInt8(ascii: "\""))
    ISO8601.write(date, to: &self)
    bytes.append(UInt8(ascii: "\""))
  }

  package mutating func value(_ value: JSONValue) {
    switch value {
    case .null: raw("null")
    case .bool(let value): if value { raw("true") } else { raw("false") }
    case .number(let value): if value.isValid { raw(value.description.utf8) } else { raw("null") }
    case .string(let value): string(value)
    case .array(let elements): array(elements) { $0.value($1) }
    case .object(let members): object(members) { $0.value($1) }
    }
  }

  package mutating func array<Element>(
    _ elements: some Sequence<Element>, each write: (inout Self, Element) -> Void
  ) {
    raw("[")
    for (position, element) in elements.enumerated() {
      if position > 0 { raw(",") }
      write(&self, element)
    }
    raw("]")
  }

  package mutating func object<Value>(
    _ members: some Sequence<(key: String, value: Value)>, each write: (inout Self, Value) -> Void
  ) {
    raw("{")
    for (position, member) in members.enumerated() {
      if position > 0 { raw(",") }
      string(member.key)
      raw(":")
      write(&self, member.value)
    }
    raw("}")
  }

  /// Writes a whole number, or that many of its digits after a point.
  private mutating func digits(_ value: UInt64, decimals: Int = 0) {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 24) { text in
      var (rest, start) = (value, text.count)
      repeat {
        if decimals > 0, text.count - start == decimals {
          start -= 1
          text[start] = UInt8(ascii: ".")
        }
        start -= 1
        (text[start], rest) = (0x30 + UInt8(rest % 10), rest / 10)
      } while rest > 0 || text.count - start <= decimals
      raw(UnsafeBufferPointer(rebasing: text[start...]))
    }
  }

  private mutating func escape(_ byte: UInt8) {
    switch Unicode.Scalar(byte) {
    case "\"": raw(#"\""#)
    case "\\": raw(#"\\"#)
    case "\n": raw(#"\n"#)
    case "\r": raw(#"\r"#)
    case "\t": raw(#"\t"#)
    default:
      if byte < 16 { raw(#"\u000"#) } else { raw(#"\u00"#) }
      raw(String(byte, radix: 16).utf8)
    }
  }
}
