import BeaconContract
import Foundation
import RestMapping

/// Where a value sits in a JSON document, and what the objects around it say about it.
struct Place {
  private(set) var depth = 0
  /// The name of this member, or of the list that this is an element of.
  private(set) var key: String?
  /// True also at the top, where values may follow one another.
  private(set) var isElement = true
  private(set) var inherited: [Field: JSONValue] = [:]
  /// Whether records here are not to be taken.
  var isHidden = false

  var element: Place {
    var place = self
    (place.depth, place.isElement) = (depth + 1, true)
    return place
  }

  func member(_ key: String) -> Place {
    var place = self
    (place.depth, place.isElement, place.key) = (depth + 1, false, key)
    if UUID(spelled: key) != nil, inherited[.uuid] == nil { place.inherited[.uuid] = .string(key) }
    return place
  }

  var isInBulkDocs: Bool { depth == 2 && isElement && key == "docs" }
  var isInCouchDBList: Bool { isInBulkDocs || (depth == 2 && isElement && key == "rows") }
  var isAboutVersions: Bool { key.map(Self.isAboutVersions) ?? false }

  /// Versions have a major and a minor too.
  static func isAboutVersions(_ key: String) -> Bool {
    let key = key.lowercased()
    return ["version", "firmware", "hardware", "software"].contains { key.contains($0) }
  }

  mutating func inherit(from row: Row) {
    let layout = Layout(row.columns, rows: [row])
    for field in Self.heritable {
      if let value = row.cell(layout[field]) { inherited[field] = value }
    }
    // In `{UUID: {"7": {"12": {...}}}}` the keys are the identity.
    if inherited[.uuid] != nil, inherited[.major] == nil, !isElement,
      let key, UInt16(key) != nil
    {
      inherited[.major] = .string(key)
    }
  }

  /// For an object too large to look at whole, where only what comes first can count.
  mutating func inherit(_ value: JSONValue, as column: Column) {
    for meaning in column.meanings
    where Self.heritable.contains(meaning.field) && !meaning.needsProof && !value.isBlank {
      inherited[meaning.field] = value
    }
  }

  /// What holds for every beacon below. A site's position is not its beacons' position.
  static let sharedByBeacons: [Field] = [.uuid, .major, .floor]
  /// What holds for every reading in one scan.
  static let sharedByReadings: [Field] = [.latitude, .longitude, .point, .accuracy, .time]
  private static let heritable = sharedByBeacons + sharedByReadings
}
