public import Foundation
package import RestMapping
package import RestRouting

/// Which beacons to list. A beacon must meet every condition that is set.
public struct BeaconFilter: Hashable, Sendable {
  /// Inside this box.
  public var box: BoundingBox?
  /// With this proximity UUID.
  public var uuid: UUID?
  /// With this major.
  public var major: UInt16?
  /// With this minor.
  public var minor: UInt16?
  /// In the venue with this id.
  public var venue: String? {
    get { values[.venue]?.text }
    set { values[.venue] = newValue.map(FieldValue.text) }
  }
  /// In a zone of exactly this name.
  public var zone: String? {
    get { values[.zone]?.text }
    set { values[.zone] = newValue.map(FieldValue.text) }
  }
  /// Tags, or still beacons.
  public var isMobile: Bool? {
    get { values[.mobile].map { $0 == .boolean(true) } }
    set { values[.mobile] = newValue.map(FieldValue.boolean) }
  }
  /// On exactly this floor.
  public var floor: String? {
    get { values[.floor]?.text }
    set { values[.floor] = newValue.map(FieldValue.text) }
  }
  /// With this status. Without it, retired beacons are left out.
  public var status: Beacon.Status?
  /// With this flag.
  public var flag: Beacon.Flag?
  /// With this text in its name, in any case.
  public var name: String? {
    get { nameSearch?.text }
    set { nameSearch = newValue.map { TextSearch(for: $0) } }
  }
  /// With this text in its name or in a property's value, in any case; or with the identity that it
  /// spells, such as `major:minor`.
  public var search: String? {
    get { wideSearch?.text.text }
    set { wideSearch = newValue.map { WideSearch(for: $0) } }
  }
  /// With exactly these values in the owner's properties. An empty value means none.
  ///
  /// A value that is not text counts as its JSON, and a list as each of its items.
  public var properties: [String: String] = [:]
  /// Last heard before this time.
  public var seenBefore: Date?
  /// Last heard at or after this time.
  public var seenAfter: Date?
  /// Flagged, or active and not heard since this time.
  public var needsVisitSince: Date?
  /// With a position, or with none.
  public var isPlaced: Bool?
  /// Last heard within these times, or never heard: OGC's `datetime`, which `/v1` does not take.
  package var lastSeenIfEver: ClosedRange<Date>?
  /// With exactly these values, in fields that are declared as filters.
  package var values: [BeaconField: FieldValue] = [:]
  /// Written by an owner, or only ever heard. A row does not say, so only a server can apply this.
  package var isRegistered: Bool?
  package private(set) var nameSearch: TextSearch?
  package private(set) var wideSearch: WideSearch?

  /// Makes a filter from the conditions given.
  public init(
    box: BoundingBox? = nil, uuid: UUID? = nil, major: UInt16? = nil, minor: UInt16? = nil,
    floor: String? = nil, status: Beacon.Status? = nil, flag: Beacon.Flag? = nil,
    name: String? = nil, seenBefore: Date? = nil, seenAfter: Date? = nil,
    needsVisitSince: Date? = nil
  ) {
    self.box = box
    self.uuid = uuid
    self.major = major
    self.minor = minor
    self.floor = floor
    self.status = status
    self.flag = flag
    self.name = name
    self.seenBefore = seenBefore
    self.seenAfter = seenAfter
    self.needsVisitSince = needsVisitSince
  }

  /// Whether the beacon meets every condition. The server and the offline copy both ask this.
  package func matches(_ beacon: some Filterable) -> Bool {
    guard status.map({ beacon.status == $0 }) ?? (beacon.status != .retired) else { return false }
    if let box, !(beacon.coordinate.map(box.contains) ?? false) { return false }
    if let isPlaced, isPlaced != (beacon.coordinate != nil) { return false }
    if let isRegistered, beacon.isRegistered == !isRegistered { return false }
    if let major, beacon.id.major != major { return false }
    if let minor, beacon.id.minor != minor { return false }
    if let uuid, beacon.id.firstOfFleet != BeaconID(uuid: uuid, major: 0, minor: 0) { return false }
    if let flag, !beacon.flags.contains(flag) { return false }
    if let seenBefore, beacon.lastSeen ?? .distantFuture >= seenBefore { return false }
    if let seenAfter, beacon.lastSeen ?? .distantPast < seenAfter { return false }
    if let lastSeenIfEver, beacon.lastSeen.map(lastSeenIfEver.contains) == false { return false }
    if let needsVisitSince, beacon.flags.isEmpty,
      beacon.status != .active || beacon.lastSeen ?? .distantPast >= needsVisitSince
    {
      return false
    }
    // A row leaves out what is false.
    for (field, value) in values where beacon[field] ?? .boolean(false) != value { return false }
    if let nameSearch, !nameSearch.isFound(in: beacon.name) { return false }
    guard wideSearch != nil || !properties.isEmpty else { return true }
    let own = beacon.properties
    for (name, value) in properties {
      let texts = own[name]?.searchedTexts ?? []
      guard value.isEmpty ? texts.isEmpty : texts.contains(value) else { return false }
    }
    return wideSearch?.isFound(in: beacon.id, name: beacon.name, properties: own) ?? true
  }
}

/// What a filter looks at.
package protocol Filterable {
  var id: BeaconID { get }
  var name: String { get }
  var status: Beacon.Status { get }
  var coordinate: Coordinate? { get }
  var lastSeen: Date? { get }
  var flags: [Beacon.Flag] { get }
  var properties: JSONObject { get }
  /// Nil where that is not known.
  var isRegistered: Bool? { get }
  subscript(field: BeaconField) -> FieldValue? { get }
}

extension Filterable {
  package var properties: JSONObject {
    if case .object(let fields) = self[.properties] { fields.object } else { [:] }
  }

  package var isRegistered: Bool? { nil }
}

extension Beacon: Filterable {}

extension BeaconFilter: EndpointInput {
  package static let parameters: [Parameter] =
    [.bbox] + equalities + [
      .name, .search, .property, .registered, .seenBefore, .seenAfter, .needsVisitSince, .placed,
    ]
  /// Those that test a value for equality.
  static let equalities: [Parameter] =
    [.uuid, .major, .minor] + BeaconField.filters.map(Parameter.init) + [.status, .flag]

  package init(pathValues: [String], query: Query) throws {
    box = try query.value(.bbox, BoundingBox.init(wrapping:))
    uuid = try query.value(.uuid) { try UUID(parsing: $0) }
    major = try query.integer(.major).map(UInt16.init)
    minor = try query.integer(.minor).map(UInt16.init)
    for field in BeaconField.filters {
      values[field] = try query.value(Parameter(field), field.value(parsing:))
    }
    status = try query.choice(.status).flatMap(Beacon.Status.init(rawValue:))
    flag = try query.choice(.flag).map(Beacon.Flag.init(rawValue:))
    name = query[.name]
    search = query[.search]
    for item in query.items {
      if let name = Parameter.property.ownName(in: item.name) { properties[name] = item.value }
    }
    isRegistered = try query.boolean(.registered)
    seenBefore = try query.time(.seenBefore)
    seenAfter = try query.time(.seenAfter)
    needsVisitSince = try query.time(.needsVisitSince)
    isPlaced = try query.boolean(.placed)
  }

  package var query: Query {
    var query: Query = [:]
    query[.bbox] = box?.description
    query[.uuid] = uuid?.lowercased
    query[.major] = major?.description
    query[.minor] = minor?.description
    for field in BeaconField.filters {
      query[field.name] = values[field].map { $0.text ?? $0.json.description }
    }
    query[.status] = status?.rawValue
    query[.flag] = flag?.rawValue
    query[.name] = name
    query[.search] = search
    for (name, value) in properties.sorted(by: <) {
      query.append(Parameter.property.name(for: name), value)
    }
    query[.registered] = isRegistered?.description
    query[.seenBefore] = seenBefore.map(ISO8601.string(from:))
    query[.seenAfter] = seenAfter.map(ISO8601.string(from:))
    query[.needsVisitSince] = needsVisitSince.map(ISO8601.string(from:))
    query[.placed] = isPlaced?.description
    return query
  }
}

extension Parameter {
  package convenience init(_ field: BeaconField) {
    let isBoolean = field.kind == .boolean
    let summary = isBoolean ? "Only those that are \(field.name), or are not" : nil
    self.init(field.name, isBoolean ? .boolean : .text, summary ?? "Only this \(field.name)")
  }

  package static let bbox = Parameter(
    "bbox", .box, "west,south,east,north in degrees; west above east crosses 180")
  static let uuid = Parameter("uuid", .uuid, "Only this proximity UUID")
  static let major = Parameter("major", .integer(0...65_535), "Only this major")
  static let minor = Parameter("minor", .integer(0...65_535), "Only this minor")
  static let status = Parameter(
    "status", .choice(Beacon.Status.allCases.map(\.rawValue)),
    "Only this status; without it, all but retired")
  static let flag = Parameter(
    "flag", .choice(Beacon.Flag.known.map(\.rawValue)), "Only with this flag")
  static let name = Parameter("name", .text, "Only with this text in the name, in any case")
  static let search = Parameter(
    "q", .text,
    "Only with this text in the name or a property, in any case, or with this major:minor or id")
  static let property = Parameter(
    "property.NAME", .text, "Only with exactly this value in that property; empty for none")
  static let registered = Parameter(
    "registered", .boolean, "Only those that an owner has written, or only those just heard")
  static let seenBefore = Parameter("seen_before", .time, "Only last heard before this time")
  static let seenAfter = Parameter("seen_after", .time, "Only last heard at or after this time")
  static let needsVisitSince = Parameter(
    "needs_visit_since", .time, "Only flagged, or active and not heard since this time")
  static let placed = Parameter("placed", .boolean, "Only with a position, or only with none")
}
