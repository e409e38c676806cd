import Foundation

/// A venue as an offline copy holds it: its floors, their zones, and its survey's model.
struct HeldVenue: Codable, Sendable {
  /// With the ETag by which the server says that it has not changed.
  struct Tagged<Content: Codable & Sendable>: Codable, Sendable {
    let tag: String
    let content: Content
  }

  let venue: Venue
  /// By floor.
  private(set) var zones: [String: Tagged<FloorZones>] = [:]
  private(set) var model: Tagged<Data>?

  /// Fetches what is not in `old` already. Nil if the registry has no such venue.
  init?(_ id: String, after old: HeldVenue?, from client: BeaconClient) async throws {
    let request = API.Venues.venue.request(VenuePath(id))
    guard
      let read = try await client.fetch(
        request, unless: nil, { try Mapper().decode(Venue.self, from: $0) })
    else { return nil }
    venue = read.content
    for floor in venue.floors where floor.zoneCount > 0 {
      zones[floor.name] = try await client.fetch(
        API.Venues.zones.request(FloorPath(venue: id, floor: floor.name)),
        unless: old?.zones[floor.name]
      ) { try Mapper().decode(FloorZones.self, from: $0) }
    }
    model = try await client.fetch(API.Surveys.model.request(VenuePath(id)), unless: old?.model) {
      $0
    }
  }

  func isTheSame(as other: HeldVenue?) -> Bool {
    venue == other?.venue && model?.tag == other?.model?.tag
      && zones.mapValues(\.tag) == other?.zones.mapValues(\.tag)
  }
}

extension BeaconClient {
  /// Gives `held` back if that is still current, and nil for a 404.
  fileprivate func fetch<Content>(
    _ request: HTTPRequest, unless held: HeldVenue.Tagged<Content>?,
    _ read: (Data) throws -> Content
  ) async throws -> HeldVenue.Tagged<Content>? {
    var request = request
    request.headers["If-None-Match"] = held?.tag
    do {
      let response = try await translatingRefusals { try await http.perform(request) }
      return try HeldVenue.Tagged(tag: response.headers["ETag"] ?? "", content: read(response.body))
    } catch let error as APIError where error.status == 304 || error.status == 404 {
      return error.status == 304 ? held : nil
    }
  }
}
