package import RestRouting

extension API {
  /// Gateways, and the tracks of the tags that they follow.
  package enum Gateways {
    package static let list = Endpoint<NoInput, Void, GatewayList>(
      .get, "v1/gateways", .role(.read), "List gateways")
    package static let gateway = Endpoint<GatewayPath, Void, Gateway>(
      .get, "v1/gateways/{gateway}", .role(.read), "Read a gateway")
    package static let replace = Endpoint<GatewayPath, GatewayEdit, Gateway>(
      .put, "v1/gateways/{gateway}", .editor, statuses: [200, 201],
      "Register a gateway, or replace its record")
    package static let edit = Endpoint<GatewayPath, GatewayEdit, Gateway>(
      .patch, "v1/gateways/{gateway}", .editor, "Change fields of a gateway's record")
    package static let delete = Endpoint<GatewayPath, Void, Done>(
      .delete, "v1/gateways/{gateway}", .editor, "Delete a gateway, and keep what it heard")
    package static let presence = Endpoint<NoInput, PresenceBatch, Receipt>(
      .post, "v1/presence", .role(.submit), "Report gateways' heartbeats and last wills")

    package static let track = Endpoint<TrackQuery, Void, TrackPage>(
      .get, "v1/beacons/{id}/track", .role(.admin), "List a tag's stays, oldest first")
    package static let eraseTrack = Endpoint<TrackErasure, Void, ErasedTrack>(
      .delete, "v1/beacons/{id}/track", .role(.admin), "Erase a tag's stays and raw sightings")

    static let all = [
      list.operation, gateway.operation, replace.operation, edit.operation, delete.operation,
      presence.operation, track.operation, eraseTrack.operation,
    ]
  }
}

package struct GatewayPath: EndpointInput, Hashable {
  package let id: String

  package init(_ id: String) {
    self.id = id
  }

  package init(pathValues: [String], query: Query) throws {
    id = try Gateway.id(spelled: pathValues[0])
  }

  package var pathValues: [String] { [id] }
}
