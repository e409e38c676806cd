extension String {
  /// The text on one line, in which a chat room finds no mention, link or markup.
  ///
  /// Rooms differ in how they escape, and some cannot, so signs are replaced by ones that look alike.
  package var chatSafe: String {
    let scalars = Array(unicodeScalars.prefix(Self.longestInChat))
    func scalar(_ index: Int) -> Unicode.Scalar {
      scalars.indices.contains(index) ? scalars[index] : " "
    }
    var safe = String.UnicodeScalarView()
    for (index, sign) in scalars.enumerated() {
      let (before, after) = (scalar(index - 1), scalar(index + 1))
      let isWide =
        switch sign {
        case "<", ">", "@", "*", "~", "`", "[", "]", "\\", "|", "$": true
        case "&", "#": after.properties.isAlphabetic || after == "#"
        // As in `gate_2` and a MAC address.
        case "_", ":": !(before.isASCIIWordPart && after.isASCIIWordPart)
        default: false
        }
      if isWide {
        safe.append(Unicode.Scalar(sign.value + Self.toFullWidth) ?? " ")
      } else if sign == ".", before != " ", after.properties.isAlphabetic {
        // A domain would become a link.
        safe.append("\u{2024}")
      } else {
        safe.append(sign.breaksLine ? " " : sign)
      }
    }
    return String(safe) + (unicodeScalars.count > scalars.count ? "…" : "")
  }

  private static let longestInChat = 200
  private static let toFullWidth: UInt32 = 0xFEE0
}

extension Unicode.Scalar {
  fileprivate var isASCIIWordPart: Bool {
    isASCII && (properties.isAlphabetic || properties.isASCIIHexDigit)
  }

  fileprivate var breaksLine: Bool {
    [.control, .lineSeparator, .paragraphSeparator].contains(properties.generalCategory)
      || properties.isBidiControl
  }
}
