extension String {
  /// The text on one line, with whatever could steer a terminal or reorder the line spelled out.
  package var terminalSafe: String {
    guard unicodeScalars.contains(where: \.steersTerminal) else { return self }
    var safe = ""
    for scalar in unicodeScalars {
      switch scalar {
      case "\n": safe += #"\n"#
      case "\r": safe += #"\r"#
      case "\t": safe += #"\t"#
      case _ where scalar.steersTerminal: safe += "\\u{\(String(scalar.value, radix: 16))}"
      default: safe.unicodeScalars.append(scalar)
      }
    }
    return safe
  }
}

extension Unicode.Scalar {
  fileprivate var steersTerminal: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028, 0x2029: true
    default: !isASCII && properties.isBidiControl
    }
  }
}
