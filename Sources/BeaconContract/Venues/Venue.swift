/// A building or a site, with its floors.
public struct Venue: Hashable, Identifiable, Codable, Sendable {
  /// Its name in paths, rows and filters.
  public let id: String
  /// Its name for people.
  public package(set) var name: String
  /// Where its metres are counted from.
  public package(set) var origin: Origin?
  /// From the lowest up.
  public package(set) var floors: [Floor]

  /// Makes a venue for a preview or a test.
  public init(id: String, name: String, origin: Origin? = nil, floors: [Floor] = []) {
    (self.id, self.name, self.origin, self.floors) = (id, name, origin, floors)
  }

  /// The floor of that name, if it has a record.
  public func floor(_ name: String) -> Floor? { floors.first { $0.name == name } }

  /// The place of a point in its metres. Throws if it has no origin.
  public func coordinate(of point: PlanPoint) throws(InvalidValue) -> Coordinate {
    try requireOrigin().coordinate(of: point)
  }

  /// A place in its metres. Throws if it has no origin.
  public func point(of coordinate: Coordinate) throws(InvalidValue) -> PlanPoint {
    try requireOrigin().point(of: coordinate)
  }

  private func requireOrigin() throws(InvalidValue) -> Origin {
    guard let origin else {
      throw InvalidValue("x and y are metres from an origin, and venue \(id.quoted) has none")
    }
    return origin
  }
}

extension Venue {
  /// One floor, and where its plan lies.
  public struct Floor: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case ordinal, corners, plan
      case name = "floor"
      case provisional
      case zoneCount = "zones"
    }

    /// The same text as a beacon's `floor`.
    public let name: String
    /// Its place among the floors; the ground floor's is 0.
    public package(set) var ordinal: Int
    /// The plan's four corners, clockwise from its top left.
    public package(set) var corners: [Coordinate]?
    /// What its plan is, if it has one.
    public package(set) var plan: Plan?
    /// How many zones it has.
    public package(set) var zoneCount = 0
    private var provisional: Bool?

    /// Whether its corners give only a scale, and it has yet to be aligned with the world.
    public package(set) var isProvisional: Bool {
      get { provisional == true }
      set { provisional = newValue ? true : nil }
    }

    /// Makes a floor for a preview or a test.
    public init(name: String, ordinal: Int, corners: [Coordinate]? = nil) {
      (self.name, self.ordinal, self.corners) = (name, ordinal, corners)
    }

    /// The place of a pixel, counted from the plan's top left. Throws without a placed plan.
    public func coordinate(ofPixel pixel: PlanPoint) throws(InvalidValue) -> Coordinate {
      let (plan, frame) = try placedPlan()
      return try frame.coordinate(of: PlanPoint(x: pixel.x / plan.width, y: pixel.y / plan.height))
    }

    /// The pixel of a place, which may lie outside the picture. Throws without a placed plan.
    public func pixel(of coordinate: Coordinate) throws(InvalidValue) -> PlanPoint {
      let (plan, frame) = try placedPlan()
      let share = try frame.share(of: coordinate)
      return PlanPoint(x: share.x * plan.width, y: share.y * plan.height)
    }

    private func placedPlan() throws(InvalidValue) -> (Plan, PlanFrame) {
      guard let plan else {
        throw InvalidValue("floor \(name.quoted) has no plan to count pixels on")
      }
      guard let corners else {
        throw InvalidValue("the plan of floor \(name.quoted) has no corners and no scale yet")
      }
      return (plan, try PlanFrame(corners: corners))
    }
  }

  /// What a floor's picture is.
  public struct Plan: Hashable, Codable, Sendable {
    /// `image/png`, `image/jpeg` or `image/svg+xml`.
    public let type: String
    /// In pixels.
    public let width: Double
    /// In pixels.
    public let height: Double
    /// Changes when the picture does.
    public let tag: String

    package init(type: String, width: Double, height: Double, tag: String) {
      (self.type, self.width, self.height, self.tag) = (type, width, height, tag)
    }
  }
}

/// Changes to a venue. What is left out is kept.
public struct VenueEdit: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey { case name, origin }

  /// Its name for people; a new venue without one goes by its id.
  public var name: String?
  /// Changing it carries along what was given in metres.
  public var origin: BeaconEdit.Change<Venue.Origin>

  /// Makes an edit.
  public init(name: String? = nil, origin: BeaconEdit.Change<Venue.Origin> = .keep) {
    (self.name, self.origin) = (name, origin)
  }

  /// Decodes the wire form, in which a venue as it was read may be sent back.
  public init(from decoder: any Decoder) throws {
    try decoder.refuseFields(otherThan: ["name", "origin"], or: ["id", "floors"], of: "a venue")
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    name = try fields.decodeIfPresent(String.self, forKey: .name)
    let given = try fields.decodeIfPresent(Venue.Origin.self, forKey: .origin)
    origin = given.map { .set($0) } ?? (fields.contains(.origin) ? .clear : .keep)
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    try fields.encodeIfPresent(name, forKey: .name)
    if origin != .keep { try fields.encode(origin.value, forKey: .origin) }
  }
}

/// Changes to a floor. What is left out is kept. Its plan is placed in at most one of three ways,
/// and moving it carries along the floor's beacons, zones and survey.
public struct FloorEdit: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case ordinal, corners, anchors
    case metersPerPixel = "meters_per_pixel"
  }

  /// A point of the plan whose place is known.
  public struct Anchor: Hashable, Codable, Sendable {
    /// From the plan's top left.
    public var pixel: PlanPoint
    /// Where that is.
    public var position: Coordinate

    /// Makes an anchor.
    public init(pixel: PlanPoint, position: Coordinate) {
      (self.pixel, self.position) = (pixel, position)
    }
  }

  /// The ground floor's is 0. A new floor needs one, unless its name is a number.
  public var ordinal: Int?
  /// The plan's four corners, clockwise from its top left.
  public var corners: [Coordinate]?
  /// Two points of the plan, far apart.
  public var anchors: [Anchor]?
  /// The plan's scale alone, which is enough to start with.
  public var metersPerPixel: Double?

  /// Makes an edit.
  public init(
    ordinal: Int? = nil, corners: [Coordinate]? = nil, anchors: [Anchor]? = nil,
    metersPerPixel: Double? = nil
  ) {
    (self.ordinal, self.corners) = (ordinal, corners)
    (self.anchors, self.metersPerPixel) = (anchors, metersPerPixel)
  }

  /// Decodes the wire form, in which a floor as it was read may be sent back.
  public init(from decoder: any Decoder) throws {
    try decoder.refuseFields(
      otherThan: ["ordinal", "corners", "anchors", "meters_per_pixel"],
      or: ["floor", "provisional", "plan", "zones"], of: "a floor")
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    ordinal = try fields.decodeIfPresent(Int.self, forKey: .ordinal)
    corners = try fields.decodeIfPresent([Coordinate].self, forKey: .corners)
    anchors = try fields.decodeIfPresent([Anchor].self, forKey: .anchors)
    metersPerPixel = try fields.decodeIfPresent(Double.self, forKey: .metersPerPixel)
  }
}

package struct VenueList: Codable, Sendable {
  package let venues: [Venue]

  package init(venues: [Venue]) {
    self.venues = venues
  }
}
