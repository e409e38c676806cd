import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping
import RestRouting

extension OGCHandlers {
  static let features = [
    handler(Routes.features) { call, query in
      let snapshot = try await call.snapshot()
      let (matches, cursor) = try await snapshot.page(query.page)
      var links = [call.link("self", to: Routes.features, query, type: Feature.mediaType)]
      if let next = try cursor.map(query.following) {
        links.append(call.link("next", to: Routes.features, next, type: Feature.mediaType))
      }
      var head: JSONObject = ["type": "FeatureCollection"]
      // Counting may visit every beacon. Doing so on each page would make paging quadratic.
      if query.page.after == nil {
        head["numberMatched"] = JSONValue(
          cursor == nil ? matches.count : try await snapshot.count(query.page.filter))
      }
      head["numberReturned"] = JSONValue(matches.count)
      head["links"] = .array(links)
      return try await call.json(
        page(of: matches, head: head), headers: ["Content-Type": Feature.mediaType])
    },

    handler(Routes.feature) { call, id in
      guard let entry = try await call.snapshot().beacon(id.beacon) else {
        throw APIError.unknown(id.beacon)
      }
      guard entry.coordinate != nil else {
        throw APIError.notFound("Beacon \(id.beacon) has no position, so it is not a feature.")
      }
      var writer = JSONWriter()
      Feature(entry).write(
        to: &writer,
        links: [
          call.link("self", to: Routes.feature, id, type: Feature.mediaType),
          call.link("collection", to: Routes.collection),
        ])
      return call.json(
        .bytes(writer.bytes + [.newline]), headers: ["Content-Type": Feature.mediaType])
    },
  ]

  private static func page(of matches: [Match], head: JSONObject) async throws -> Response.Body {
    try await .pieces(from: 0) { written, piece in
      (written, piece) = try await Scan.run { [start = written] scan in
        var (writer, next) = (JSONWriter(), start)
        if start == 0 {
          writer.value(.object(head))
          writer.bytes.removeLast()
          writer.raw(#","features":["#)
        }
        let pieceBytes = Response.pieceBytes
        while next < matches.count, writer.bytes.count < pieceBytes, scan.step(Scan.rowCost) {
          writer.bytes.beginRow(isFirst: next == 0)
          Feature(matches[next].entry).write(to: &writer)
          next += 1
        }
        if next == matches.count { writer.raw("\n]}\n") }
        return (next, writer.bytes)
      }
      return written < matches.count
    }
  }
}
