public import Foundation
import RestMapping
package import RestRouting

/// A time that a tag spent in one zone, or else by one gateway, or else in one spot.
public struct Stay: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case start, end, venue, floor, zone, gateway
    case coordinate = "position"
  }

  /// When it was first heard there.
  public package(set) var start: Date
  /// When it was last heard there.
  public package(set) var end: Date
  /// Its mean position in that time.
  public package(set) var coordinate: Coordinate
  /// The id of the venue.
  public package(set) var venue: String?
  /// The floor.
  public package(set) var floor: String?
  /// The name of the zone.
  public package(set) var zone: String?
  /// The gateway that heard it best; in a zone, the last that did.
  public package(set) var gateway: String?

  package init(at time: Date, coordinate: Coordinate) {
    (start, end, self.coordinate) = (time, time, coordinate)
  }
}

/// One page of a tag's stays, oldest first.
package struct TrackPage: Codable, Sendable {
  package let stays: [Stay]
  package let next: String?

  package init(stays: [Stay], next: String?) {
    (self.stays, self.next) = (stays, next)
  }
}

/// One page of `GET /v1/beacons/{id}/track`.
package struct TrackQuery: EndpointInput, Hashable {
  private static let from = Parameter("from", .time, "Only stays that lasted until then, or longer")
  private static let to = Parameter("to", .time, "Only stays that had begun by then")
  package static let parameters: [Parameter] = [from, to, .limit, .after]

  package var beacon: BeaconID
  package var from: Date?
  package var to: Date?
  package var limit: Int?
  /// The start of the last stay of the page before.
  package var after: Date?

  package init(beacon: BeaconID, from: Date? = nil, to: Date? = nil, limit: Int? = nil) {
    (self.beacon, self.from, self.to, self.limit) = (beacon, from, to, limit)
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(
      beacon: BeaconID(parsing: pathValues[0]), from: query.time(Self.from),
      to: query.time(Self.to), limit: query.integer(.limit))
    after = try query.time(.after)
    if let from, let to, from > to { throw InvalidValue("from is later than to") }
  }

  package var pathValues: [String] { [beacon.description] }

  package var query: Query {
    var query: Query = [:]
    query[Self.from] = from.map(ISO8601.string)
    query[Self.to] = to.map(ISO8601.string)
    query[.limit] = limit?.description
    query[.after] = after.map(ISO8601.string)
    return query
  }
}

/// `DELETE /v1/beacons/{id}/track`.
package struct TrackErasure: EndpointInput, Hashable {
  private static let before = Parameter("before", .time, "Keep what came after this")
  package static let parameters = [before]

  package let beacon: BeaconID
  package let before: Date?

  package init(beacon: BeaconID, before: Date? = nil) {
    (self.beacon, self.before) = (beacon, before)
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(beacon: BeaconID(parsing: pathValues[0]), before: query.time(Self.before))
  }

  package var pathValues: [String] { [beacon.description] }

  package var query: Query {
    var query: Query = [:]
    query[Self.before] = before.map(ISO8601.string)
    return query
  }
}

/// What erasing a track removed.
public struct ErasedTrack: Hashable, Codable, Sendable {
  /// How many stays.
  public let stays: Int
  /// How many raw sightings.
  public let sightings: Int

  package init(stays: Int, sightings: Int) {
    (self.stays, self.sightings) = (stays, sightings)
  }
}
