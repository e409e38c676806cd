public import Foundation
public import RestMapping

/// What the registry knows of one beacon: its owner's record, and what its sightings show.
public struct Beacon: Hashable, Identifiable, Sendable {
  /// Where a beacon is in its life.
  public enum Status: String, Codable, CaseIterable, Sendable {
    /// Registered, but not yet installed.
    case planned
    /// In service.
    case active
    /// Out of service, and listed only on request.
    case retired
  }

  /// Where a position comes from.
  public enum Source: String, Codable, Sendable {
    /// The owner gave it.
    case surveyed
    /// It was worked out from sightings.
    case estimated
  }

  /// Something that needs attention. Not an enum, so that a later server can add flags.
  public struct Flag: RawRepresentable, Hashable, Codable, Sendable {
    /// The name on the wire.
    public let rawValue: String

    /// Makes a flag from its name on the wire.
    public init(rawValue: String) {
      self.rawValue = rawValue
    }

    /// It used to be heard somewhere else.
    public static let moved = Flag(rawValue: "moved")
    /// Several devices broadcast this identity.
    public static let shared = Flag(rawValue: "shared")
    /// It is heard far from where it was surveyed.
    public static let misplaced = Flag(rawValue: "misplaced")
    /// Its battery was last reported at 20% or less, or at a low voltage.
    public static let lowBattery = Flag(rawValue: "low_battery")
    /// It keeps changing its place, so it is likely a tag that has not been marked as one.
    public static let wandering = Flag(rawValue: "wandering")

    package static let known: [Flag] = [.moved, .shared, .misplaced, .lowBattery, .wandering]
  }

  /// The identity that it broadcasts.
  public let id: BeaconID
  /// The owner's name for it, else its maker, else its id.
  public package(set) var name: String
  /// Where it is in its life.
  public package(set) var status: Status = .active
  /// Whether it is a tag, which is where it was last heard.
  public package(set) var isMobile = false
  /// Its position, if it has one.
  public package(set) var coordinate: Coordinate?
  /// Where the position comes from.
  public package(set) var source: Source?
  /// The radius of an estimated position, in metres.
  public package(set) var accuracy: Double?
  /// Where a misplaced beacon is heard.
  public package(set) var heardAt: Coordinate?
  /// The id of its venue: the owner's, or else the one that its sightings show.
  public package(set) var venue: String?
  /// The floor, as its owner writes it, or else as its sightings show it.
  public package(set) var floor: String?
  /// The name of the smallest zone on its floor that holds it.
  public package(set) var zone: String?
  /// How many times it has been heard.
  public package(set) var sightings = 0
  /// When it was first heard.
  public package(set) var firstSeen: Date?
  /// When it was last heard.
  public package(set) var lastSeen: Date?
  /// The last battery level reported, in percent.
  public package(set) var battery: Int?
  /// The last battery voltage reported, in volts.
  public package(set) var voltage: Double?
  /// What needs attention.
  public package(set) var flags: [Flag] = []
  /// Whether it has an installation photo.
  public package(set) var hasPhoto = false
  /// The owner's own fields.
  public package(set) var properties: JSONObject {
    get { ownFields.object }
    set { ownFields = .parsed(newValue) }
  }
  var ownFields = OwnFields.parsed([:])
  /// Metres from the point asked about, in a nearest-first list.
  public package(set) var distance: Double?

  package init(id: BeaconID, name: String? = nil) {
    self.id = id
    self.name = name ?? id.defaultName
  }

  /// Makes a beacon for a preview or a test. A position with an accuracy is an estimate.
  public init(
    id: BeaconID, name: String, coordinate: Coordinate?, accuracy: Double? = nil,
    status: Status = .active, venue: String? = nil, floor: String? = nil, zone: String? = nil,
    sightings: Int = 0, lastSeen: Date? = nil, battery: Int? = nil, flags: [Flag] = [],
    properties: JSONObject = [:], distance: Double? = nil
  ) {
    self.init(id: id, name: name)
    (self.coordinate, self.accuracy, self.distance) = (coordinate, accuracy, distance)
    source = coordinate.map { _ in accuracy == nil ? .surveyed : .estimated }
    (self.status, self.venue, self.floor, self.zone) = (status, venue, floor, zone)
    (self.sightings, self.lastSeen, self.battery) = (sightings, lastSeen, battery)
    (self.flags, self.properties) = (flags, properties)
  }
}
