import Foundation
package import RestMapping

/// Text to find in any case, and with any kind of space. It is folded once, and not for each beacon.
package struct TextSearch: Hashable, Sendable {
  let text: String
  package let folded: [UInt8]

  init(for text: String) {
    self.text = text
    folded = Array(Self.fold(text).utf8)
  }

  func isFound(in other: String) -> Bool {
    guard let first = folded.first else { return true }
    var other = Self.fold(other)
    return other.withUTF8 { bytes in
      bytes.indices.dropLast(folded.count - 1).contains {
        bytes[$0] == first && bytes[$0...].starts(with: folded)
      }
    }
  }

  package static func fold(_ text: String) -> String {
    var lower = text.lowercased()
    guard lower.withUTF8({ $0.contains { $0 >= 0x80 } }) else { return lower }
    let scalars = lower.unicodeScalars.map {
      $0.properties.generalCategory == .spaceSeparator ? " " : $0
    }
    return String(String.UnicodeScalarView(scalars))
  }
}

/// What someone typed in a search box: text, which may also spell an identity.
package struct WideSearch: Hashable, Sendable {
  /// `major:minor`, or a UUID with as many of those as follow it.
  package struct Identity: Hashable, Sendable {
    package let fleet: BeaconID?
    package let major: UInt16?
    package let minor: UInt16?

    fileprivate init?(_ text: String) {
      let parts = text.split(separator: ":", omittingEmptySubsequences: false)
        .map { $0.trimmingCharacters(in: .whitespaces) }
      fleet = (try? UUID(parsing: parts[0])).map { BeaconID(uuid: $0, major: 0, minor: 0) }
      let rest = parts.dropFirst(fleet == nil ? 0 : 1)
      let numbers = rest.compactMap { UInt16($0) }
      guard numbers.count == rest.count, fleet == nil ? rest.count == 2 : rest.count <= 2 else {
        return nil
      }
      (major, minor) = (numbers.first, numbers.dropFirst().first)
    }

    fileprivate func isPart(of id: BeaconID) -> Bool {
      (fleet ?? id.firstOfFleet, major ?? id.major, minor ?? id.minor)
        == (id.firstOfFleet, id.major, id.minor)
    }
  }

  package let text: TextSearch
  package let identity: Identity?

  init(for typed: String) {
    text = TextSearch(for: typed)
    identity = Identity(typed)
  }

  func isFound(in id: BeaconID, name: String, properties: JSONObject) -> Bool {
    if identity?.isPart(of: id) == true { return true }
    // Otherwise 1:2 would also find 1:20 and 31:2, wherever the id stands in for a name.
    if text.isFound(in: name), identity == nil || name != id.description { return true }
    return properties.contains { $0.value.searchedTexts.contains(where: text.isFound) }
  }
}

extension JSONValue {
  /// What filters and searches see in the value of a property. None of them is empty.
  package var searchedTexts: [String] {
    switch self {
    case .null, .string(""): []
    case .string(let text): [text]
    case .array(let items): items.flatMap(\.searchedTexts)
    case .bool, .number, .object: [description]
    }
  }
}
