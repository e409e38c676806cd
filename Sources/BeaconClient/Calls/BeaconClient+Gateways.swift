public import Foundation

/// Changing a gateway, and all that concerns a track, needs an `admin` key.
extension BeaconClient {
  /// Every gateway, in id order.
  public func gateways() async throws -> [Gateway] {
    try await send(API.Gateways.list, NoInput()).gateways
  }

  /// One gateway. Throws an `APIError` with status 404 if it is unknown.
  public func gateway(_ id: String) async throws -> Gateway {
    try await send(API.Gateways.gateway, GatewayPath(id))
  }

  /// Registers a gateway, or replaces its record: what `edit` does not set is cleared.
  @discardableResult
  public func replaceGateway(_ id: String, _ edit: GatewayEdit) async throws -> Gateway {
    try await fetch(API.Gateways.replace.request(GatewayPath(id), body: edit))
  }

  /// Changes what `edit` names. Throws an `APIError` with status 404 if the gateway is unknown.
  @discardableResult
  public func editGateway(_ id: String, _ edit: GatewayEdit) async throws -> Gateway {
    try await fetch(API.Gateways.edit.request(GatewayPath(id), body: edit))
  }

  /// Deletes a gateway, and keeps what it heard. If it reports again, it comes back unplaced.
  public func deleteGateway(_ id: String) async throws {
    _ = try await send(API.Gateways.delete, GatewayPath(id))
  }

  /// Sends heartbeats and last wills. Needs a `submit` key.
  @discardableResult
  public func reportPresence(_ reports: [Presence]) async throws -> Receipt {
    try await Receipt(sending: reports) {
      try await send(API.Gateways.presence, body: PresenceBatch(presence: $0), isSafeToRepeat: true)
    }
  }

  /// The stays of a tag that touch a period, oldest first.
  public func track(of id: BeaconID, from: Date? = nil, to: Date? = nil) -> Listing<Stay> {
    Listing { link in
      let query = TrackQuery(beacon: id, from: from, to: to, limit: Self.pageRows)
      let page: TrackPage = try await fetch(API.Gateways.track.request(query, page: link))
      return (page.stays, page.next)
    }
  }

  /// Erases a tag's stays and raw sightings: those before a time, or all with its last position.
  @discardableResult
  public func eraseTrack(of id: BeaconID, before: Date? = nil) async throws -> ErasedTrack {
    try await send(API.Gateways.eraseTrack, TrackErasure(beacon: id, before: before))
  }
}
