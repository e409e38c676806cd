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
      let count = min(query.limit ?? .max, snapshot.count(in: query.rectangles))
      return await call.json(rows(query, about: count, from: snapshot), headers: ["ETag": tag])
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

  private static func rows(_ query: SpatialQuery, about count: Int, from snapshot: Snapshot) async
    -> Response.Body
  {
    let rectangles = query.rectangles
    let limit = query.limit ?? .max
    return await .pieces(from: 0) { written, piece in
      // Room for usual rows, since growing would copy them all again.
      piece.reserveCapacity(min(count * 480, Call.pieceBytes) + 1_000)
      if written == 0 { piece += #"{"update_seq":\#(snapshot.spatialSeq),"rows":["#.utf8 }
      var isFull = false
      snapshot.appendRows(in: rectangles, skipping: query.skip + written, to: &piece) { piece in
        isFull = piece.count >= Call.pieceBytes
        guard !isFull, written < limit else { return false }
        piece.beginRow(isFirst: written == 0)
        written += 1
        return true
      }
      if !isFull { piece += "\n]}\n".utf8 }
      return isFull
    }
  }

  /// The same on every server and after a restart, since it depends on the database alone.
  private static func tag(of query: Query, in snapshot: Snapshot) -> String {
    var content = snapshot.epoch.bytes
    for item in query.items where SpatialQuery.parameters.contains(where: { $0.name == item.name })
    {
      content += item.name.utf8
      content += item.value.utf8
    }
    return "\"\(snapshot.spatialSeq)-\(UInt(bitPattern: Hashing.fingerprint(content)))\""
  }
}
