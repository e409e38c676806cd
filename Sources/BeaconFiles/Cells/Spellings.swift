import BeaconContract
import Foundation
import RestMapping

extension String {
  /// Without the spaces around it, including those that cannot be seen.
  var trimmed: String {
    guard let first = utf8.first, let last = utf8.last else { return self }
    if first > 0x20, first < 0x80, last > 0x20, last < 0x80 { return self }
    return trimmingCharacters(in: Self.spaces)
  }

  private static let spaces = CharacterSet.whitespacesAndNewlines.union(["\u{FEFF}", "\u{200B}"])

  func dropping(_ prefix: String) -> String {
    hasPrefix(prefix) ? String(dropFirst(prefix.count)) : self
  }

  /// As one argument that can be pasted into a shell.
  var shellWord: String {
    let isPlain = utf8.allSatisfy {
      $0.isDecimalDigit || (0x61...0x7A).contains($0 | 0x20) || "_=.,/-".utf8.contains($0)
    }
    if isPlain, !isEmpty { return self }
    // A terminal would be shown an escape for these, and headers are matched without them.
    let shown = unicodeScalars.map {
      [.control, .format].contains($0.properties.generalCategory) ? " " : String($0)
    }
    return "'" + shown.map { $0 == "'" ? #"'\''"# : $0 }.joined() + "'"
  }

  /// Whether it is one of the ways in which programs write that a value is missing.
  var meansNothing: Bool {
    utf8.count <= 4 && utf8.last?.isDecimalDigit != true && Self.nothings.contains(lowercased())
  }

  private static let nothings: Set = [
    "", "null", "nil", "none", "nan", "na", "n/a", "#n/a", "-", "—", "\\n",
  ]
}

extension [String] {
  /// `a, b or c`.
  func listed(_ conjunction: String) -> String {
    guard count > 1, let last else { return joined() }
    return "\(dropLast().joined(separator: ", ")) \(conjunction) \(last)"
  }
}

extension JSONValue {
  var isBlank: Bool {
    switch self {
    case .null: true
    case .string(let text): text.trimmed.isEmpty
    default: false
    }
  }

  /// A string without the spaces around it, or any other value as JSON.
  var text: String {
    switch self {
    case .string(let text): text.trimmed
    case .number(let number): number.description
    default: description
    }
  }
}

extension UUID {
  /// Also reads the forms with braces, spaces, `0x` or `urn:uuid:`.
  init?(spelled text: String) {
    guard (32...60).contains(text.utf8.count) else { return nil }
    if let uuid = try? UUID(parsing: text) {
      self = uuid
      return
    }
    let digits = text.lowercased().dropping("urn:uuid:").dropping("0x")
    guard let bytes = [UInt8](hex: digits, separators: "-{}<>' "), bytes.count == 16 else {
      return nil
    }
    self.init(bytes: bytes)
  }
}

/// A whole identity in one cell: its parts joined by any usual mark, ESPresense's form, or Google's.
struct SpelledID {
  let uuid: UUID
  /// In the file's base, or else with `0x`.
  let major: String
  let minor: String

  init?(_ text: String) {
    // A listener asks this of a bare UUID several times for each message.
    let hasDigitsEnough = text.utf8.count { $0.hexDigitValue != nil } >= 34
    guard text.utf8.count == 28 || hasDigitsEnough, text.utf8.count <= 80 else { return nil }
    let rest = text.lowercased().dropping("ibeacon:").dropping("altbeacon:").dropping("beacons/1!")
    let base64 = text.utf8.count == 28 ? Data(base64Encoded: text).map(Array.init) : nil
    if let id = (base64 ?? [UInt8](hex: rest)).flatMap(BeaconID.init(bytes:)) {
      uuid = id.uuid
      (major, minor) = ("0x" + String(id.major, radix: 16), "0x" + String(id.minor, radix: 16))
      return
    }
    let parts = rest.utf8.split { ":-_/,;|. ".utf8.contains($0) }.map { String(Substring($0)) }
    func isNumber(_ part: String) -> Bool {
      UInt16(part) != nil || UInt16(part.dropping("0x"), radix: 16) != nil
    }
    guard parts.count >= 3, let uuid = UUID(spelled: parts.dropLast(2).joined()),
      parts.suffix(2).allSatisfy(isNumber)
    else { return nil }
    (self.uuid, major, minor) = (uuid, parts[parts.count - 2], parts[parts.count - 1])
  }
}

extension Beacon.Status {
  init?(spelled text: String) {
    switch Vocabulary.word(text) {
    case "planned": self = .planned
    case "active", "installed", "deployed": self = .active
    case "retired", "decommissioned", "removed": self = .retired
    default: return nil
    }
  }
}
