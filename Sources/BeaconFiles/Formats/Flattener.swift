import BeaconContract
import Foundation
import RestMapping

/// Turns a JSON object into a row, opening the objects in it that hold an identity or a position.
/// Every other object stays whole, and becomes one property.
struct Flattener {
  let vocabulary: Vocabulary

  /// Objects whose members count as the record's own, as in GeoJSON and OpenStreetMap.
  private static let envelopes: Set = ["properties", "tags", "value", "attributes", "fields"]
  private static let identityHolders: Set = [
    "ibeacon", "beacon", "ble", "bluetooth", "id", "ids", "identity", "identifier", "identifiers",
    "region", "beaconregion", "advertisedid", "advertiser", "advertisers", "advertisement",
    "settings", "config", "configuration", "defaults", "device", "data", "payload", "source",
    "ibeaconconfig", "ibeacondata", "ibeaconsettings", "beacondata", "beaconid", "beaconinfo",
  ]
  private static let positionWords = ["loc", "pos", "geo", "coord", "gps", "lat", "point", "fix"]
  private static let positionFields: Set<ImportField> = [
    .latitude, .longitude, .point, .accuracy, .floor,
  ]

  func row(_ object: JSONObject, line: Int, at place: Surroundings) -> Row {
    var row = Row(line: line, columns: [], cells: [], origin: .json)
    append(object, prefix: "", depth: 0, isElement: place.isElement && place.depth > 0, to: &row)
    row.list = place.isElement ? place.key : nil
    let own = row.fields
    if !place.isElement, let key = place.key { append(key: key, own: own, at: place, to: &row) }
    let shared =
      Surroundings.sharedByBeacons + (own.contains(.rssi) ? Surroundings.sharedByReadings : [])
    for field in shared {
      guard let value = place.inherited[field] else { continue }
      row.append(Column(inheriting: field), value)
    }
    return row
  }

  func row(document: JSONObject, line: Int) -> Row {
    var row = row(document, line: line, at: Surroundings().element)
    row.origin = .couchDB
    return row
  }

  /// The key of a record in an object of records: its identity, a part of that, or just a label.
  private func append(key: String, own: Set<ImportField>, at place: Surroundings, to row: inout Row)
  {
    let numbers = key.split { ":-_/.,| ".contains($0) }.map(String.init)
    let isDescribed = !own.isDisjoint(with: [.name, .latitude, .point])
    let isOpen = !own.contains(.minor) && numbers.allSatisfy { UInt16($0) != nil }
    if isOpen, numbers.count == 2, own.contains(.uuid) || place.inherited[.uuid] != nil {
      row.append(vocabulary.column("major"), .string(numbers[0]))
      row.append(vocabulary.column("minor"), .string(numbers[1]))
    } else if isOpen, numbers.count == 1, isDescribed, place.inherited[.major] != nil,
      !row.cells.contains(where: { $0.array?.first?.object != nil })
    {
      row.append(vocabulary.column("minor"), .string(key))
    } else if place.inherited[.uuid] != .string(key) {
      row.append(vocabulary.column("key"), .string(key))
    }
  }

  private func append(
    _ object: JSONObject, prefix: String, depth: Int, isElement: Bool = false,
    only allowed: Set<ImportField>? = nil, to row: inout Row
  ) {
    let isFeature = object["type"] == "Feature"
    for (key, value) in object where !(isFeature && (key == "type" || key == "bbox")) {
      var column = vocabulary.column(key, in: prefix)
      // An iBeacon's settings sometimes come as a list of one.
      let only = column.word == "ibeacon" && value.array?.count == 1 ? value[0] : nil
      if depth < 4, let inner = (only ?? value).object, inner["type"] != "Point" {
        let path = prefix + key + "."
        if Self.envelopes.contains(column.word), !names(.minor, object) {
          append(inner, prefix: prefix, depth: depth + 1, only: allowed, to: &row)
          continue
        }
        if vocabulary.mapsSomething(in: inner, at: path)
          || holdsIdentity(inner, column.word, in: object, isElement: isElement)
        {
          append(inner, prefix: path, depth: depth + 1, to: &row)
          continue
        }
        if Self.positionWords.contains(where: column.word.contains), holdsPosition(inner) {
          append(inner, prefix: path, depth: depth + 1, only: Self.positionFields, to: &row)
          continue
        }
      }
      if column.meanings.isEmpty, value["type"] == "Point",
        Self.positionWords.contains(where: column.word.contains)
      {
        column.meanings = [.init(field: .point, rank: Vocabulary.Rank.doubtful)]
      }
      // ArcGIS has a `geometry` of `x` and `y`, in any units.
      if value["x"] != nil { column.meanings.removeAll { $0.field == .point } }
      if let allowed { column.meanings.removeAll { !allowed.contains($0.field) } }
      row.append(column, value)
    }
  }

  private func holdsIdentity(
    _ inner: JSONObject, _ word: String, in parent: JSONObject, isElement: Bool
  ) -> Bool {
    guard !Surroundings.isAboutVersions(word) else { return false }
    if word == "advertisedid" { return true }
    if Self.identityHolders.contains(word) {
      return leadsToIdentity(inner) && !names(.minor, parent)
    }
    // In a list, an element with one beacon in it is that beacon, whatever the member is called.
    func isBeacon(_ object: JSONObject) -> Bool { names(.minor, object) && names(.uuid, object) }
    return isElement && isBeacon(inner) && !names(.minor, parent)
      && parent.lazy.compactMap(\.value.object).filter(isBeacon).prefix(2).count == 1
  }

  private func leadsToIdentity(_ object: JSONObject) -> Bool {
    ImportField.identity.contains { names($0, object) }
      || object.contains { key, value in
        Self.identityHolders.contains(vocabulary.column(key).word)
          && (value.object ?? value[0]?.object).map(leadsToIdentity) == true
      }
  }

  private func holdsPosition(_ object: JSONObject) -> Bool {
    names(.latitude, object) || object["coordinates"]?[0]?.double != nil
      || object.contains { $0.value.object.map(holdsPosition) == true }
  }

  private func names(_ field: ImportField, _ object: JSONObject) -> Bool {
    object.contains { key, _ in
      vocabulary.column(key).meanings.contains { $0.field == field && !$0.needsProof }
    }
  }
}

/// Where a value sits in a JSON document, and what the objects around it say about it.
struct Surroundings {
  private(set) var depth = 0
  /// The name of this member, or of the list that this is an element of.
  private(set) var key: String?
  /// True also at the top, where values may follow one another.
  private(set) var isElement = true
  private(set) var inherited: [ImportField: JSONValue] = [:]
  /// Whether records here are not to be taken.
  var isHidden = false

  var element: Surroundings {
    var place = self
    (place.depth, place.isElement) = (depth + 1, true)
    return place
  }

  func member(_ key: String) -> Surroundings {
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
  static let sharedByBeacons: [ImportField] = [.uuid, .major, .venue, .floor]
  /// What holds for every reading in one scan.
  static let sharedByReadings: [ImportField] = [
    .latitude, .longitude, .point, .x, .y, .accuracy, .time,
  ]
  private static let heritable = sharedByBeacons + sharedByReadings
}
