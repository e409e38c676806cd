import Arguments
import BeaconClient
import Foundation

/// Which beacons to list.
struct FilterOptions: OptionGroup {
  @Option("bbox", "Only inside this box: west, south, east, north.", value: "W,S,E,N")
  var box: BoundingBox?
  @Option("uuid", "Only this proximity UUID.") var uuid: UUID?
  @Option("major", "Only this major.") var major: UInt16?
  @Option("minor", "Only this minor.") var minor: UInt16?
  var fields = FieldOptions(BeaconField.filters) { Parameter($0).summary }
  @Option("status", "Only this status. Without it, only 'export' includes retired beacons.")
  var status: Beacon.Status?
  @Option("flag", "Only with this flag.") var flag: Beacon.Flag?
  @Option("name", "Only with this text in the name, in any case.", value: "TEXT") var name: String?
  @Option(
    "search", "Only with this text in the name or a property, or with this major:minor.",
    value: "TEXT")
  var search: String?
  @Option(
    "where", "Only with exactly this value in a property. An empty value means none.",
    value: "NAME=VALUE")
  var properties: [RecordOptions.Property]
  @Option(
    "registered", "Only those that an owner has written, or only those that were just heard.",
    value: "true|false")
  var isRegistered: Bool?
  @Option("seen-before", "Only last heard before this time, or age such as 7d.", value: "TIME")
  var seenBefore: Moment?
  @Option("seen-after", "Only last heard since this time, or age such as 12h.", value: "TIME")
  var seenAfter: Moment?

  var filter: BeaconFilter {
    var filter = BeaconFilter(
      box: box, uuid: uuid, major: major, minor: minor, status: status, flag: flag, name: name,
      seenBefore: seenBefore?.date, seenAfter: seenAfter?.date)
    for (field, value) in fields.given { filter.values[field] = value }
    (filter.search, filter.isRegistered) = (search, isRegistered)
    for property in properties { filter.properties[property.name] = property.value.string ?? "" }
    return filter
  }
}

/// What an owner says of a beacon.
struct RecordOptions: OptionGroup {
  struct Property: ArgumentValue {
    let name: String
    let value: JSONValue

    init(argument: String) throws {
      let parts = argument.unicodeScalars.split(
        separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      guard parts.count == 2, !parts[0].isEmpty else { throw UsageError("expected NAME=VALUE") }
      name = String(parts[0])
      value = parts[1].isEmpty ? .null : .string(String(parts[1]))
    }
  }

  @Option("name", "What to call it.") var name: String?
  var place = PlaceOptions()
  var fields = FieldOptions(BeaconField.owners.filter { $0 != .name }, help: \.summary)
  @Option("status", "Where it is in its life.") var status: Beacon.Status?
  @Option("property", "A field of your own. An empty value removes it.", value: "NAME=VALUE")
  var properties: [Property]

  /// If it has a `point`, pass it through `settlePoint` before sending it.
  func edit() throws -> BeaconEdit {
    let (coordinate, point) = try place.checked()
    var own = JSONObject()
    for property in properties { own[property.name] = property.value }
    var edit = BeaconEdit(
      coordinate: coordinate.map { .set($0) } ?? .keep, status: status.map { .set($0) } ?? .keep,
      properties: own.isEmpty ? .keep : .set(own))
    for (field, value) in fields.given + (name.map { [(.name, .text($0))] } ?? []) {
      edit[field] = value == .text("") ? .clear : .set(value)
    }
    edit.point = point
    return edit
  }

  /// Counts x and y in the beacon's own venue and floor, unless the edit names others.
  func settlePoint(of edit: inout BeaconEdit, to id: BeaconID, asking client: BeaconClient)
    async throws
  {
    guard edit.point != nil else { return }
    let known = try await client.lookUp([id]).first
    if edit.venue == .keep, let venue = known?.venue { edit.venue = .set(venue) }
    if edit.floor == .keep, place.isInPixels, let floor = known?.floor { edit.floor = .set(floor) }
    let settled = try await place.resolved(
      in: edit.venue.value, on: edit.floor.value, asking: client)
    (edit.coordinate, edit.point) = (settled.coordinate.map { .set($0) } ?? .keep, settled.point)
  }
}

/// An option for each of these fields that holds text, or true or false.
struct FieldOptions: OptionGroup, CustomReflectable {
  private let texts: [(BeaconField, Option<String?>)]
  private let booleans: [(BeaconField, Option<Bool?>)]

  init(_ fields: [BeaconField], help: (BeaconField) -> String) {
    func option<Value>(_ field: BeaconField, _ value: String? = nil) -> (BeaconField, Option<Value>)
    {
      (field, Option(field.name.replacing("_", with: "-"), help(field) + ".", value: value))
    }
    texts = fields.filter(\.isText).map { option($0) }
    booleans = fields.filter { $0.kind == .boolean }.map { option($0, "true|false") }
  }

  var given: [(BeaconField, FieldValue)] {
    texts.compactMap { field, option in option.wrappedValue.map { (field, .text($0)) } }
      + booleans.compactMap { field, option in option.wrappedValue.map { (field, .boolean($0)) } }
  }

  /// A command's options are found by reflection.
  var customMirror: Mirror {
    Mirror(self, unlabeledChildren: texts.map { $0.1 as Any } + booleans.map { $0.1 as Any })
  }
}
