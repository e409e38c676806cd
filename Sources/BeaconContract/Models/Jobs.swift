public import Foundation
import RestMapping
package import RestRouting

/// Work that the registry does in small steps, and finishes even after a restart.
public struct JobInfo: Hashable, Identifiable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case id, kind, beacon, from, to, removed, stays, reread, beacons, error
    case keyID = "key_id"
    case beaconsDone = "beacons_done"
    case createdAt = "created_at"
    case finishedAt = "finished_at"
  }

  /// The number to ask for it by.
  public package(set) var id = 0
  /// `erase`, `erase_track`, `clean_up`, `purge`, `prune` or `prune_tracks`. More may come.
  public package(set) var kind = ""
  /// The key that it is limited to.
  public package(set) var keyID: Int?
  /// The beacon that it is limited to.
  public package(set) var beacon: BeaconID?
  /// The first time that it covers.
  public package(set) var from: Date?
  /// The first time that it leaves alone.
  public package(set) var to: Date?
  /// How many sightings it has removed so far. For a purge, how many ids.
  public package(set) var removed = 0
  /// How many stays, if it is about tracks.
  public package(set) var stays = 0
  /// How many remaining sightings it has read, to work out their beacons again.
  public package(set) var reread = 0
  /// How many beacons it has been through.
  public package(set) var beaconsDone = 0
  /// How many it expected to go through, if it could tell.
  public package(set) var beacons: Int?
  /// When it was asked for.
  public package(set) var createdAt = Date()
  /// Nil until it is complete.
  public package(set) var finishedAt: Date?
  /// Set while its last step has failed.
  public package(set) var error: String?

  /// Whether it is complete.
  public var isFinished: Bool { finishedAt != nil }

  package init() {}
}

package struct JobList: Codable, Sendable {
  package let jobs: [JobInfo]

  package init(jobs: [JobInfo]) {
    self.jobs = jobs
  }
}

extension Parameter {
  /// How long a route that begins a job waits for it, unless it is told.
  package static let usualJobWait = 10

  fileprivate static let jobWait = Parameter(
    "wait", .integer(0...Limits.waitSeconds),
    "Seconds to wait for the job to finish: \(usualJobWait) when it is begun, and otherwise none")
}

/// `GET /v1/jobs/{job}`.
package struct JobQuery: EndpointInput, Hashable {
  package static let parameters: [Parameter] = [.jobWait]

  package let id: Int
  package let waitSeconds: Int?

  package init(id: Int, waitSeconds: Int? = nil) {
    (self.id, self.waitSeconds) = (id, waitSeconds)
  }

  package init(pathValues: [String], query: Query) throws {
    guard let id = Int(pathValues[0]) else {
      throw APIError.notFound("A job's id is the number that the list of jobs shows.")
    }
    try self.init(id: id, waitSeconds: query.integer(.jobWait))
  }

  package var pathValues: [String] { [id.description] }

  package var query: Query {
    var query: Query = [:]
    query[.jobWait] = waitSeconds?.description
    return query
  }
}

/// `DELETE /v1/sightings`.
package struct SightingErasure: EndpointInput, Hashable {
  private static let keyID = Parameter(
    "key_id", .integer(0...Int(Int32.max)), "Only those that this key sent; 0 is BEACON_ADMIN_KEY")
  private static let beacon = Parameter("beacon", .text, "Only those of this uuid:major:minor")
  private static let from = Parameter("from", .time, "Only those from this time on")
  private static let to = Parameter("to", .time, "Only those before this time")
  package static let parameters = [keyID, beacon, from, to, .jobWait]

  package var keyID: Int?
  package var beacon: BeaconID?
  package var from: Date?
  package var to: Date?
  package var waitSeconds: Int?

  package init(keyID: Int?, beacon: BeaconID?, from: Date?, to: Date?, waitSeconds: Int? = nil) {
    (self.keyID, self.beacon, self.from, self.to) = (keyID, beacon, from, to)
    self.waitSeconds = waitSeconds
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(
      keyID: query.integer(Self.keyID), beacon: query.value(Self.beacon, BeaconID.init(parsing:)),
      from: query.time(Self.from), to: query.time(Self.to), waitSeconds: query.integer(.jobWait))
    guard keyID != nil || beacon != nil || from != nil || to != nil else {
      throw InvalidValue("say which sightings to erase, with key_id, beacon, from or to")
    }
    if let from, let to, from >= to { throw InvalidValue("from is not earlier than to") }
  }

  package var query: Query {
    var query: Query = [:]
    query[Self.keyID] = keyID?.description
    query[Self.beacon] = beacon?.description
    query[Self.from] = from.map(ISO8601.string)
    query[Self.to] = to.map(ISO8601.string)
    query[.jobWait] = waitSeconds?.description
    return query
  }
}

/// `DELETE /v1/deleted`.
package struct PurgeRequest: EndpointInput, Hashable {
  private static let beacon = Parameter("beacon", .text, "Only this uuid:major:minor")
  package static let parameters = [beacon, .jobWait]

  package let beacon: BeaconID?
  package let waitSeconds: Int?

  package init(beacon: BeaconID?, waitSeconds: Int? = nil) {
    (self.beacon, self.waitSeconds) = (beacon, waitSeconds)
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(
      beacon: query.value(Self.beacon, BeaconID.init(parsing:)),
      waitSeconds: query.integer(.jobWait))
  }

  package var query: Query {
    var query: Query = [:]
    query[Self.beacon] = beacon?.description
    query[.jobWait] = waitSeconds?.description
    return query
  }
}
