package import BeaconContract
import RestMapping
import SpatialIndex

/// What an owner says of a beacon.
///
/// This file alone reads a beacon's body or writes one. A body may be anything that CouchDB's API
/// let through, so a field of the wrong type counts as absent, and unknown fields are kept.
package struct BeaconRecord: Hashable, Sendable {
  /// Only those that the owner has given.
  package var fields = FieldValues()
  package var coordinate: Coordinate?
  /// The same in its venue's metres, if it was given in those. The index does not hold it.
  package var point: PlanPoint?

  var venue: String? { fields[.venue]?.text }
  var isMobile: Bool { fields[.mobile] == .boolean(true) }
  var isRetired: Bool { fields[.status]?.text == Beacon.Status.retired.rawValue }
}

/// A few fields and their values. To hash a field would take longer than to look through them all.
package struct FieldValues: Hashable, Sequence, Sendable {
  package typealias Element = (BeaconField, FieldValue)

  private struct Pair: Hashable {
    let field: BeaconField
    let value: FieldValue
  }

  /// In the order of the table, so that equal contents are equal.
  private var pairs: [Pair] = []

  package subscript(field: BeaconField) -> FieldValue? {
    get {
      for index in pairs.indices where pairs[index].field.index == field.index {
        return pairs[index].value
      }
      return nil
    }
    set {
      let place = pairs.firstIndex { $0.field.index >= field.index } ?? pairs.count
      if place < pairs.count, pairs[place].field.index == field.index { pairs.remove(at: place) }
      if let newValue { pairs.insert(Pair(field: field, value: newValue), at: place) }
    }
  }

  package func makeIterator() -> some IteratorProtocol<(BeaconField, FieldValue)> {
    pairs.lazy.map { ($0.field, $0.value) }.makeIterator()
  }
}

extension BeaconRecord {
  private static let names = MemberNames(BeaconField.owners.map(\.name) + Position.leadingNames)

  init(_ body: DocumentBody) throws {
    let members = try body.parsed()
    var mayHavePosition = false
    members.forEachMember(named: Self.names) { place, node in
      guard place < BeaconField.owners.count else {
        mayHavePosition = true
        return
      }
      fields[BeaconField.owners[place]] = BeaconField.owners[place].value(stored: node)
    }
    if (try? venue?.checkAsLabel("venue")) == nil { fields[.venue] = nil }
    if mayHavePosition, let point = Position(in: members)?.point {
      coordinate = try Coordinate(longitude: point.x, latitude: point.y)
    }
    if venue != nil {
      point = try? PlanPoint(optionalX: members["x"]?.double, y: members["y"]?.double)
    }
  }
}

extension BeaconField {
  fileprivate func value(stored node: JSONNode) -> FieldValue? {
    switch kind {
    case .label:
      (node.string ?? node.int?.description ?? node.double?.description).map(FieldValue.text)
    case .boolean: node.bool.map(FieldValue.boolean)
    case .object: node.value.object.map { .object(.parsed($0)) }
    default: node.string.flatMap { $0.isEmpty ? nil : try? value(parsing: $0) }
    }
  }
}

extension DocumentBody {
  /// The record of a beacon that nobody has said anything about.
  init(identifying id: BeaconID) {
    let text = #"{"uuid":"\#(id.uuid.lowercased)","major":\#(id.major),"minor":\#(id.minor)}"#
    self.init(stored: Array(text.utf8))
  }

  /// Keeps every field that the edits do not name, and its very bytes if they change nothing.
  func applying(_ edits: [BeaconEdit], hasMeters: Bool) throws -> DocumentBody {
    let before = try parsed().value.object ?? [:]
    var members = before
    // Otherwise an x and a y are the document's own.
    if hasMeters, edits.contains(where: { $0.coordinate != .keep }), edits.last?.point == nil {
      (members["x"], members["y"]) = (nil, nil)
    }
    for edit in edits { try members.apply(edit) }
    return members == before ? self : try DocumentBody(members)
  }
}

extension JSONObject {
  fileprivate mutating func apply(_ edit: BeaconEdit) throws {
    if let point = edit.point {
      (self["x"], self["y"]) = (.number(JSONNumber(point.x)), .number(JSONNumber(point.y)))
    }
    for field in BeaconField.owners where field != .properties && edit[field] != .keep {
      try edit[field].value?.text?.checkAsLabel(field.name)
      self[field.name] = edit[field].value?.json
    }
    if edit.coordinate != .keep { try move(to: edit.coordinate.value) }
    guard edit.properties != .keep else { return }
    let name = BeaconField.properties.name
    var merged = edit.properties == .clear ? [:] : self[name]?.object ?? [:]
    for (key, value) in edit.properties.value ?? [:] { merged[key] = value }
    let kept = JSONObject(merged.lazy.filter { $0.value != .null }.map { ($0.key, $0.value) })
    self[name] = kept.isEmpty ? nil : .object(kept)
  }

  /// Rewrites or removes every form in which the record gives its position, so that none goes stale.
  private mutating func move(to point: Coordinate?) throws {
    var forms: [[String]] = []
    var rest = self
    while let position = Position(in: try DocumentBody(rest).parsed()) {
      forms.append(position.fields)
      for field in position.fields { rest[field] = nil }
    }
    guard let point else {
      self = rest
      return
    }
    let pair = [point.longitude, point.latitude].map { JSONValue.number(JSONNumber($0)) }
    for fields in forms.isEmpty ? [["loc"]] : forms {
      if fields.count == 2 {
        (self[fields[0]], self[fields[1]]) = (pair[0], pair[1])
      } else if !forms.isEmpty, self[fields[0]]?.object != nil {
        self[fields[0]] = ["type": "Point", "coordinates": .array(pair)]
      } else {
        self[fields[0]] = .array(pair)
      }
    }
  }
}
