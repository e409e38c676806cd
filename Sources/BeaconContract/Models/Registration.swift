import RestMapping

/// One beacon to register, or to update if it is known.
public struct Registration: Hashable, Sendable {
  /// The beacon.
  public var id: BeaconID
  /// What to record about it.
  public var edit: BeaconEdit
  /// What another registry observed. It is taken only for a beacon that this one has never heard.
  package var observed: Observed?

  /// Makes a registration.
  public init(id: BeaconID, edit: BeaconEdit = BeaconEdit()) {
    self.id = id
    self.edit = edit
  }

  /// The registration that gives this same row in another registry, apart from its photo.
  package init(copying beacon: Beacon) {
    let surveyed = beacon.source == .surveyed ? beacon.coordinate : nil
    let edit = BeaconEdit(
      name: beacon.name == beacon.id.defaultName ? .keep : .set(beacon.name),
      coordinate: surveyed.map { .set($0) } ?? .keep, floor: beacon.floor.map { .set($0) } ?? .keep,
      status: .set(beacon.status),
      properties: beacon.properties.isEmpty ? .keep : .set(beacon.properties))
    let observed = Observed(
      estimate: surveyed == nil ? beacon.coordinate : beacon.heardAt, accuracy: beacon.accuracy,
      sightings: beacon.sightings, firstSeen: beacon.firstSeen, lastSeen: beacon.lastSeen,
      battery: beacon.battery, flags: beacon.flags.filter { $0 == .moved || $0 == .shared })
    self.init(id: beacon.id, edit: edit)
    if observed != Observed() { self.observed = observed }
  }
}

extension Registration: Codable {
  private enum CodingKeys: String, CodingKey, CaseIterable {
    case id, uuid, major, minor, observed
  }

  /// Decodes an edit beside `uuid`, `major` and `minor`, or beside `id`.
  public init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    id =
      try fields.contains(.id) && !fields.contains(.uuid)
      ? fields.decode(BeaconID.self, forKey: .id) : BeaconID(fields: fields, .uuid, .major, .minor)
    edit = try BeaconEdit(from: decoder, beside: CodingKeys.allCases.map(\.rawValue))
    observed = try fields.decodeIfPresent(Observed.self, forKey: .observed)
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    try id.encode(to: &fields, .uuid, .major, .minor)
    try fields.encodeIfPresent(observed, forKey: .observed)
    try edit.encode(to: encoder)
  }
}
