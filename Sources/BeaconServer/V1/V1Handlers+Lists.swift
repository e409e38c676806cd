import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping

extension V1Handlers {
  static let lists = [
    Handler(API.listBeacons, effort: .slight) { call, query in
      let snapshot = try await call.snapshot()
      let (matches, cursor) = try await snapshot.page(query)
      var next = query
      next.after = cursor
      let link = cursor.map { _ in call.pathPrefix + API.listBeacons.link(next) }
      return await call.json(
        page(
          of: matches, updateSeq: snapshot.updateSeq,
          ending: link.map { ["next": .string($0)] } ?? [:]))
    },

    Handler(API.lookUp) { call, _ in
      let items = try await call.object().batch(LookupBatch.CodingKeys.ids.rawValue)
      let ids = try items.map { try $0.decoded(BeaconID.self).get() }
      let snapshot = try await call.snapshot()
      var seen: Set<BeaconID> = []
      let matches = ids.filter { seen.insert($0).inserted }.compactMap(snapshot.beacon)
        .map { Match(entry: $0) }
      return await call.json(page(of: matches, updateSeq: snapshot.updateSeq))
    },

    Handler(replying: API.countBeacons) { try await Count(count: $0.snapshot().count($1)) },
    Handler(replying: API.regions) { try await $0.snapshot().regions(in: $1) },
    Handler(replying: API.facets) { call, _ in try await call.snapshot().facets },
    Handler(replying: API.clusters) { call, query in
      let clusters = try await call.snapshot().clusters(query)
      return query.isBrief ? clusters.brief : clusters
    },

    Handler(API.changes) { call, query in
      let changes = try await call.registry.changes(query)
      if query.waitSeconds != nil, call.keyHash != nil {
        guard try await call.registry.snapshot().stillAdmits(call.keyHash) else {
          throw APIError.wrongKey
        }
      }
      let rows = changes.rows.map { Match(entry: $0) }
      let rest: JSONObject = [
        "removed": .array(changes.removed.map { .string($0.description) }),
        "epoch": .string(changes.epoch), "reset": .bool(changes.reset), "more": .bool(changes.more),
      ]
      return await call.json(page(of: rows, updateSeq: changes.updateSeq, ending: rest))
    },
  ]

  /// A `BeaconPage` or `Changes`, put together from rows that are already rendered.
  private static func page(of matches: [Match], updateSeq: Int, ending: JSONObject = [:]) async
    -> Response.Body
  {
    await .pieces(from: 0) { written, piece in
      let pieceBytes = Response.pieceBytes
      // Room for usual rows, since growing would copy them all again.
      let room = (matches.count - written) * BeaconEntry.usualRowBytes
      piece.reserveCapacity(min(room, pieceBytes) + 1_000)
      if written == 0 { piece += #"{"update_seq":\#(updateSeq),"rows":["#.utf8 }
      while written < matches.count, piece.count < pieceBytes {
        piece.beginRow(isFirst: written == 0)
        matches[written].entry.appendRow(to: &piece)
        if let meters = matches[written].meters {
          piece.removeLast()
          piece += #","distance":\#(JSONNumber(meters.toCentimeters))}"#.utf8
        }
        written += 1
      }
      guard written == matches.count else { return true }
      piece += "\n]\(ending.map { ",\"\($0.key)\":\($0.value)" }.joined())}\n".utf8
      return false
    }
  }
}
