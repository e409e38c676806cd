package import RestRouting

/// A point, and optionally how far from it to look.
package struct Vicinity: Hashable, Sendable {
  package var center: Coordinate
  package var meters: Double?

  package init(center: Coordinate, meters: Double? = nil) {
    self.center = center
    self.meters = meters
  }
}

extension Vicinity: EndpointInput {
  package static let parameters: [Parameter] = [
    .latitude(required: true), .longitude(required: true), .radius,
  ]

  package init(pathValues: [String], query: Query) throws {
    guard let latitude = try query.number(.latitude()),
      let longitude = try query.number(.longitude())
    else { throw InvalidValue("parameters lat and lon are both needed") }
    center = try Coordinate(longitude: longitude, latitude: latitude)
    meters = try query.number(.radius)
  }

  package var query: Query {
    var query: Query = [:]
    query[.latitude()] = center.latitude.description
    query[.longitude()] = center.longitude.description
    query[.radius] = meters?.description
    return query
  }
}

/// One page of `GET /v1/beacons`: in id order, or nearest first when there is a vicinity.
package struct BeaconQuery: Hashable, Sendable {
  package var filter: BeaconFilter
  package var vicinity: Vicinity?
  package var limit: Int?
  package var after: Cursor?
  package var isBrief = false

  /// The last row of the page before.
  package struct Cursor: Hashable, Sendable, CustomStringConvertible {
    package let id: BeaconID
    package let meters: Double?

    package init(id: BeaconID, meters: Double? = nil) {
      self.id = id
      self.meters = meters
    }

    init(parsing text: String) throws {
      let parts = text.split(separator: ",", maxSplits: 1)
      id = try BeaconID(parsing: String(parts.first ?? ""))
      meters = parts.dropFirst().first.flatMap { Double(decimal: $0) }
    }

    package var description: String { meters.map { "\(id),\($0)" } ?? "\(id)" }
  }

  package init(
    filter: BeaconFilter = BeaconFilter(), vicinity: Vicinity? = nil, limit: Int? = nil,
    after: Cursor? = nil
  ) {
    self.filter = filter
    self.vicinity = vicinity
    self.limit = limit
    self.after = after
  }
}

extension BeaconQuery: EndpointInput {
  package static let parameters =
    BeaconFilter.parameters + [.latitude(), .longitude(), .radius, .limit, .after, .brief]

  package init(pathValues: [String], query: Query) throws {
    filter = try BeaconFilter(pathValues: [], query: query)
    if Vicinity.parameters.contains(where: { query[$0] != nil }) {
      vicinity = try Vicinity(pathValues: [], query: query)
    }
    limit = try query.integer(.limit)
    after = try query.value(.after, Cursor.init(parsing:))
    isBrief = try query.boolean(.brief) ?? false
  }

  package var query: Query {
    var query = filter.query
    for item in vicinity?.query.items ?? [] { query.append(item.name, item.value) }
    query[.limit] = limit?.description
    query[.after] = after?.description
    query[.brief] = isBrief ? "true" : nil
    return query
  }
}

extension Parameter {
  static func latitude(required: Bool = false) -> Parameter {
    Parameter("lat", .number(-90...90), required: required, "Latitude of the point to look from")
  }

  static func longitude(required: Bool = false) -> Parameter {
    Parameter("lon", .number(-180...180), required: required, "Longitude of the point to look from")
  }

  static let brief = Parameter("brief", .boolean, "Leave out properties, and cut long text short")
  static let radius = Parameter("radius", .number(0...1e9), "How far to look, in metres")
  package static let limit = Parameter(
    "limit", .integer(1...Limits.pageRows), "Rows in a page; \(Limits.defaultPageRows) by default")
  package static let after = Parameter("after", .text, "Where the page starts; `next` sets it")
}
