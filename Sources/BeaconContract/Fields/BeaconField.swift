import Foundation

/// One field of a beacon, beside its identity and its position.
///
/// The row, the index, the owner's record, filters, OpenAPI, OGC, CSV, import, the command's options
/// and the map all follow from `table`.
package struct BeaconField: Hashable, Sendable {
  /// In the order of a row. A field with `edit` is the owner's; the others follow from sightings.
  private static let table: [Definition] = [
    Definition(
      "name", .text, \.name, edit: Editing(\.name),
      "The owner's name for it, else its maker, else its id"),
    Definition(
      "status", .choice(Beacon.Status.allCases.map(\.rawValue)), \.status, edit: Editing(\.status),
      "Where it is in its life"),
    Definition(
      "mobile", .boolean, \.isMobile, edit: Editing(\.isMobile), isFilter: true,
      "Whether it is a tag, which is where it was last heard"),
    Definition(
      "source", .choice(["surveyed", "estimated"]), \.source, "Where its position comes from"),
    Definition(
      "accuracy", .number, \.accuracy, unit: "m", "The radius of an estimated position, in metres"),
    Definition("heard_at", .point, \.heardAt, "Where a misplaced beacon is heard"),
    Definition(
      "venue", .text, \.venue, edit: Editing(\.venue), isFilter: true, "The id of its venue"),
    Definition(
      "floor", .label, \.floor, edit: Editing(\.floor), isFilter: true,
      "Its floor, as its owner writes it"),
    Definition(
      "zone", .text, \.zone, isFilter: true, "The smallest zone of its floor that holds it"),
    Definition("sightings", .integer(0...Int.max), \.sightings, "How often it has been heard"),
    Definition("first_seen", .time, \.firstSeen, "When it was first heard"),
    Definition("last_seen", .time, \.lastSeen, "When it was last heard"),
    Definition(
      "battery", .integer(0...100), \.battery, unit: "%", "Its last battery level, in percent"),
    Definition("voltage", .number, \.voltage, unit: "V", "Its battery's last voltage"),
    Definition(
      "flags", .flags, \.flags,
      "What needs attention. So far: \(Beacon.Flag.known.map(\.rawValue).joined(separator: ", "))"),
    Definition("photo", .boolean, \.hasPhoto, "Whether it has an installation photo"),
    Definition(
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

  /// Its place in the table. That is all that a field holds, so that threads which read beacons at
  /// the same time do not fight over its count of references.
  package let index: Int

  package init(index: Int) {
    self.index = index
  }

  package static let all = table.indices.map(BeaconField.init)

  /// On the wire, in files and in filters.
  package var name: String { definition.pointee.name }
  package var kind: Kind { definition.pointee.kind }
  package var unit: String? { definition.pointee.unit }
  package var summary: String { definition.pointee.summary }
  /// Whether lists take `?name=value`, for the beacons with exactly that value.
  package var isFilter: Bool { definition.pointee.isFilter }

  fileprivate var definition: UnsafePointer<Definition> { Self.definitions + index }

  /// Never changed, and never freed.
  private nonisolated(unsafe) static let definitions: UnsafePointer<Definition> = {
    let memory = UnsafeMutablePointer<Definition>.allocate(capacity: table.count)
    memory.initialize(from: table, count: table.count)
    return UnsafePointer(memory)
  }()
}

private struct Definition: Sendable {
  let name: String
  let kind: BeaconField.Kind
  let unit: String?
  let summary: String
  let isFilter: Bool
  let isText: Bool
  let edit: Editing?
  /// Of its property in a `Beacon`, whose address these two take.
  let offset: Int
  let read: @Sendable (UnsafeRawPointer) -> FieldValue?
  let write: @Sendable (UnsafeMutableRawPointer, FieldValue?) -> Void

  @inline(__always)
  init<Value: FieldContent>(
    _ name: String, _ kind: BeaconField.Kind, _ path: WritableKeyPath<Beacon, Value>,
    edit: Editing? = nil, unit: String? = nil, isFilter: Bool = false, _ summary: String
  ) {
    (self.name, self.kind, self.unit, self.summary) = (name, kind, unit, summary)
    (self.edit, self.isFilter, isText) = (edit, isFilter, kind == .text || kind == .label)
    offset = StoredProperty(path).offset
    read = { $0.assumingMemoryBound(to: Value.self).pointee.fieldValue }
    write = { address, value in
      guard let content = Value(fieldValue: value) else { return }
      address.assumingMemoryBound(to: Value.self).pointee = content
    }
  }
}

private struct Editing {
  let read: @Sendable (BeaconEdit) -> BeaconField.Change
  let write: @Sendable (inout BeaconEdit, BeaconField.Change) -> Void

  init<Value: FieldContent>(
    _ path: any WritableKeyPath<BeaconEdit, BeaconEdit.Change<Value>> & Sendable
  ) {
    read = { $0[keyPath: path].converted(by: \.fieldValue) }
    write = { $0[keyPath: path] = $1.converted(by: Value.init(fieldValue:)) }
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
  package var isOwners: Bool { definition.pointee.edit != nil }
  package var isText: Bool { definition.pointee.isText }

  /// Whether even a beacon of which nothing is known has it.
  package var isInEveryRow: Bool { Self.unknown[self] != nil }
  private static let unknown = Beacon(id: BeaconID(uuid: UUID(), major: 0, minor: 0))

  /// Such as `First seen`.
  package var title: String {
    name.prefix(1).uppercased() + name.dropFirst().map { $0 == "_" ? " " : $0 }
  }
}

extension Beacon {
  /// Nil for a field that its row leaves out.
  package subscript(field: BeaconField) -> FieldValue? {
    get { withUnsafePointer(to: self) { Self.value(of: field, at: $0) } }
    set {
      let definition = field.definition
      withUnsafeMutablePointer(to: &self) {
        definition.pointee.write(UnsafeMutableRawPointer($0) + definition.pointee.offset, newValue)
      }
    }
  }

  private static func value(of field: BeaconField, at beacon: UnsafePointer<Beacon>) -> FieldValue?
  {
    let definition = field.definition
    let value = definition.pointee.read(UnsafeRawPointer(beacon) + definition.pointee.offset)
    return value?.isBlank == true ? nil : value
  }
}

extension BeaconEdit {
  package subscript(field: BeaconField) -> BeaconField.Change {
    get { field.definition.pointee.edit?.read(self) ?? .keep }
    set { field.definition.pointee.edit?.write(&self, newValue) }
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
