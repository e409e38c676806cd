/// The floors and the names of properties that are in use, for filters and columns to offer.
///
/// Retired beacons are left out.
public struct Facets: Hashable, Codable, Sendable {
  /// A floor that some beacon's row names.
  public struct Floor: Hashable, Codable, Sendable {
    /// The id of its venue, if those beacons are in one.
    public let venue: String?
    /// As the rows write it.
    public let floor: String
    /// How many are on it.
    public let beacons: Int

    package init(venue: String?, floor: String, beacons: Int) {
      (self.venue, self.floor, self.beacons) = (venue, floor, beacons)
    }
  }

  /// One of the owners' own fields.
  public struct Property: Hashable, Codable, Sendable {
    /// Its name.
    public let name: String
    /// How many beacons have it.
    public let beacons: Int

    package init(name: String, beacons: Int) {
      (self.name, self.beacons) = (name, beacons)
    }
  }

  private enum CodingKeys: String, CodingKey {
    case floors, properties, more
    case updateSeq = "update_seq"
  }

  /// The registry's sequence number when they were counted.
  public let updateSeq: Int
  /// The first 10,000, by venue and then by floor.
  public let floors: [Floor]
  /// The first 1,000, by name.
  public let properties: [Property]
  /// Whether others were left out.
  public let more: Bool

  package static let mostFloors = 10_000, mostProperties = 1_000

  package init(updateSeq: Int, floors: [Floor], properties: [Property]) {
    self.updateSeq = updateSeq
    self.floors = Array(floors.prefix(Self.mostFloors))
    self.properties = Array(properties.prefix(Self.mostProperties))
    more = floors.count > Self.mostFloors || properties.count > Self.mostProperties
  }
}
