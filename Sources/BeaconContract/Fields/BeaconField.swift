import Foundation

/// One field of a beacon, beside its identity and its position.
///
/// The row, the index, the owner's record, filters, OpenAPI, OGC, CSV, import, the command's options
/// and the map all follow from `all`.
package final class BeaconField: Sendable {
  /// In the order of a row. A field with `edit` is the owner's; the others follow from sightings.
  package static let all: [BeaconField] = [
    BeaconField(
      "name", .text, \.name, edit: Editing(\.name),
      "The owner's name for it, else its maker, else its id"),
    BeaconField(
      "status", .choice(Beacon.Status.allCases.map(\.rawValue)), \.status, edit: Editing(\.status),
      "Where it is in its life"),
    BeaconField(
      "mobile", .boolean, \.isMobile, edit: Editing(\.isMobile), isFilter: true,
      "Whether it is a tag, which is where it was last heard"),
    BeaconField(
      "source", .choice(["surveyed", "estimated"]), \.source, "Where its position comes from"),
    BeaconField(
      "accuracy", .number, \.accuracy, unit: "m", "The radius of an estimated position, in metres"),
    BeaconField("heard_at", .point, \.heardAt, "Where a misplaced beacon is heard"),
    BeaconField(
      "venue", .text, \.venue, edit: Editing(\.venue), isFilter: true, "The id of its venue"),
    BeaconField(
      "floor", .label, \.floor, edit: Editing(\.floor), isFilter: true,
      "Its floor, as its owner writes it"),
    BeaconField(
      "zone", .text, \.zone, isFilter: true, "The smallest zone of its floor that holds it"),
    BeaconField("sightings", .integer(0...Int.max), \.sightings, "How often it has been heard"),
    BeaconField("first_seen", .time, \.firstSeen, "When it was first heard"),
    BeaconField("last_seen", .time, \.lastSeen, "When it was last heard"),
    BeaconField(
      "battery", .integer(0...100), \.battery, unit: "%", "Its last battery level, in percent"),
    BeaconField("voltage", .number, \.voltage, unit: "V", "Its battery's last voltage"),
    BeaconField(
      "flags", .flags, \.flags,
      "What needs attention. So far: \(Beacon.Flag.known.map(\.rawValue).joined(separator: ", "))"),
    BeaconField("photo", .boolean, \.hasPhoto, "Whether it has an installation photo"),
    BeaconField(
      "properties", .object, \.ownFields, edit: Editing(\.properties),
      "The owner's own fields. An edit merges them by name, and a null value removes one"),
  ]

  package enum Kind: Hashable, Sendable {
    case text, number, time, boolean, point, flags, object
    /// Text that may arrive as a number, as floor 2 does.
    case label
    case choice([String])
    case integer(ClosedRange<Int>)
  }

  package typealias Change = BeaconEdit.Change<FieldValue>

  /// On the wire, in files and in filters.
  package let name: String
  package let kind: Kind
  package let unit: String?
  package let summary: String
  /// Whether lists take `?name=value`, for the beacons with exactly that value.
  package let isFilter: Bool

  fileprivate let read: @Sendable (Beacon) -> FieldValue?
  fileprivate let write: @Sendable (inout Beacon, FieldValue?) -> Void
  fileprivate let edit: Editing?

  fileprivate struct Editing {
    let read: @Sendable (BeaconEdit) -> Change
    let write: @Sendable (inout BeaconEdit, Change) -> Void

    init<Value: FieldContent>(
      _ path: any WritableKeyPath<BeaconEdit, BeaconEdit.Change<Value>> & Sendable
    ) {
      read = { $0[keyPath: path].converted(by: \.fieldValue) }
      write = { $0[keyPath: path] = $1.converted(by: Value.init(fieldValue:)) }
    }
  }

  @inline(__always)
  private init<Value: FieldContent>(
    _ name: String, _ kind: Kind, _ path: any WritableKeyPath<Beacon, Value> & Sendable,
    edit: Editing? = nil, unit: String? = nil, isFilter: Bool = false, _ summary: String
  ) {
    (self.name, self.kind, self.unit, self.summary) = (name, kind, unit, summary)
    (self.edit, self.isFilter) = (edit, isFilter)
    let property = StoredProperty(path)
    read = { property.value(in: $0).fieldValue }
    write = { beacon, value in
      if let content = Value(fieldValue: value) { property.set(content, in: &beacon) }
    }
  }
}

extension BeaconField {
  /// In the order of a record, which has its text first.
  package static let owners =
    all.filter { $0.isOwners && $0.isText } + all.filter { $0.isOwners && !$0.isText }
  package static let filters = all.filter(\.isFilter)

  /// For code that gives one field a meaning.
  package static let name = required("name"), status = required("status")
  package static let floor = required("floor"), source = required("source")
  package static let properties = required("properties"), venue = required("venue")
  package static let zone = required("zone"), mobile = required("mobile"), flags = required("flags")
  package static let lastSeen = required("last_seen"), accuracy = required("accuracy")

  package static func named(_ name: String) -> BeaconField? { all.first { $0.name == name } }

  private static func required(_ name: String) -> BeaconField {
    guard let field = named(name) else { preconditionFailure("\(name) is not in the table") }
    return field
  }

  /// Whether its owner may set it.
  package var isOwners: Bool { edit != nil }
  package var isText: Bool { kind == .text || kind == .label }

  /// Whether even a beacon of which nothing is known has it.
  package var isInEveryRow: Bool { Self.unknown[self] != nil }
  private static let unknown = Beacon(id: BeaconID(uuid: UUID(), major: 0, minor: 0))

  /// Such as `First seen`.
  package var title: String {
    name.prefix(1).uppercased() + name.dropFirst().map { $0 == "_" ? " " : $0 }
  }
}

extension BeaconField: Hashable {
  package static func == (first: BeaconField, second: BeaconField) -> Bool { first === second }
  package func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

extension Beacon {
  /// Nil for a field that its row leaves out.
  package subscript(field: BeaconField) -> FieldValue? {
    get { field.read(self).flatMap { $0.isBlank ? nil : $0 } }
    set { field.write(&self, newValue) }
  }
}

extension BeaconEdit {
  package subscript(field: BeaconField) -> BeaconField.Change {
    get { field.edit?.read(self) ?? .keep }
    set { field.edit?.write(&self, newValue) }
  }
}

extension BeaconEdit.Change {
  fileprivate func converted<New>(by convert: (Value) -> New?) -> BeaconEdit.Change<New> {
    switch self {
    case .keep: .keep
    case .clear: .clear
    case .set(let value): convert(value).map { .set($0) } ?? .clear
    }
  }
}
