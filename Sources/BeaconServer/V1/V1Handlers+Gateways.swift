import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping
import RestRouting

extension V1Handlers {
  private typealias Routes = API.Gateways

  static let gateways = [
    Handler(Routes.list) { call, _ in
      try await call.tagged(GatewayList(gateways: call.registry.gateways()))
    },
    Handler(replying: Routes.gateway) { try await $0.registry.gateway($1.id) },
    Handler(Routes.replace) { call, path in
      let edit = try await call.edit(of: path)
      let (gateway, isNew) = try await call.registry.saveGateway(
        path.id, edit, isReplacing: true, by: call.sender())
      return try call.json(gateway, status: isNew ? 201 : 200)
    },
    Handler(replying: Routes.edit) { call, path in
      try await call.registry.saveGateway(
        path.id, call.edit(of: path), isReplacing: false, by: call.sender()
      ).0
    },
    Handler(replying: Routes.delete) { call, path in
      try await call.registry.deleteGateway(path.id, by: call.sender())
      return Done()
    },
    Handler(replying: Routes.presence) { call, _ in
      let items = try await call.object().batch(PresenceBatch.CodingKeys.presence.rawValue)
      return try await call.registry.report(presence: items.map { $0.decoded(Presence.self) })
    },

    Handler(replying: Routes.track) { call, query in
      guard try await call.snapshot().beacon(query.beacon) != nil else {
        throw APIError.unknown(query.beacon)
      }
      let (stays, hasMore) = try await call.registry.track(query)
      var next = query
      next.after = stays.last?.start
      return TrackPage(
        stays: stays, next: hasMore ? call.pathPrefix + Routes.track.link(next) : nil)
    },
    Handler(replying: Routes.eraseTrack) { try await $0.registry.eraseTrack($1) },
  ]
}

extension Call {
  /// The body may repeat the path's id. Another would be an edit that silently did nothing.
  fileprivate func edit(of path: GatewayPath) async throws -> GatewayEdit {
    let record = try await record()
    if let id = record["id"], try id.string.map(Gateway.id(spelled:)) != path.id {
      throw APIError.badRequest(
        "The body names another gateway than the path. An id cannot be changed: register the new one."
      )
    }
    return try record.decoded(GatewayEdit.self).get()
  }

  /// A tag may be on a person, so whoever marks one is told if anyone can see where it is.
  func warningOfTags(in edits: some Sequence<BeaconEdit>, _ response: Response) -> Response {
    guard !service.settings.isPrivate, edits.contains(where: { $0.isMobile == .set(true) }) else {
      return response
    }
    var response = response
    response.headers["Warning"] =
      #"299 - "Anyone who can reach this server can see where a tag is now. "#
      + #"If it is on a person, start the server with --private.""#
    return response
  }
}
