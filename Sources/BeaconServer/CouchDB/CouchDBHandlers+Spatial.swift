import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestMapping
import RestRouting

extension CouchDBHandlers {
  static let spatial = [
    Handler(Routes.spatial, effort: .slight) { call, query in
      let snapshot = try await call.snapshot()
      guard !query.countsOnly else {
        return try call.json(Count(count: snapshot.count(in: query.rectangles)))
      }
      let tag = tag(of: call.query, in: snapshot)
      if let unchanged = call.notModified(tag) { return unchanged }
      var response = await call.json(rows(query, from: snapshot))
      response.headers.append("ETag", tag)
      return response
    },

    Handler(replying: Routes.spatialInfo) { call, _ in
      let index: JSONValue = [
        "signature": .string(call.registry.id.bytes.hex), "language": "builtin", "disk_size": 0,
        "update_seq": JSONValue(try await call.snapshot().spatialSeq), "purge_seq": 0,
        "waiting_clients": 0, "updater_running": false, "compact_running": false,
        "waiting_commit": false,
      ]
      return ["name": "main", "spatial_index": index]
    },
  ]

  private static func rows(_ query: SpatialQuery, from snapshot: Snapshot) async -> Response.Body {
    let rectangles = query.rectangles
    return await .pieces(from: SpatialPage(of: query)) { page, piece in
      let pieceBytes = Response.pieceBytes
      if page.written == 0 {
        var opening = JSONWriter()
        // Most replies then need no second buffer.
        opening.bytes.reserveCapacity(16 * BeaconEntry.usualRowBytes)
        opening.raw(#"{"update_seq":"#)
        opening.number(snapshot.spatialSeq)
        opening.raw(#","rows":["#)
        piece = opening.bytes
      }
      snapshot.appendRows(in: rectangles, page: &page, to: &piece, until: pieceBytes)
      guard piece.count < pieceBytes else { return true }
      piece += "\n]}\n".utf8
      return false
    }
  }

  /// The same on every server and after a restart, since it depends on the database alone.
  private static func tag(of query: Query, in snapshot: Snapshot) -> String {
    var content = JSONWriter()
    content.bytes.reserveCapacity(200)
    withUnsafeBytes(of: snapshot.epoch.uuid) { content.bytes += $0 }
    for item in query.items where parameterNames.contains(item.name) {
      content.raw(item.name.utf8)
      content.raw(item.value.utf8)
    }
    let hash = Hashing.fingerprint(content.bytes)
    content.bytes.removeAll(keepingCapacity: true)
    content.raw("\"")
    content.number(snapshot.spatialSeq)
    content.raw("-")
    content.number(hash & .max)
    content.raw("\"")
    return String(decoding: content.bytes, as: UTF8.self)
  }

  private static let parameterNames = SpatialQuery.parameters.map(\.name)
}
