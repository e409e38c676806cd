import BeaconContract
import BeaconFiles
import BeaconRegistry
import Foundation
import HTTPServer
import RestRouting

/// The page for browsers.
enum MapHandlers {
  private struct Rights: Encodable {
    let role: Role
    let edits: [String]
  }

  static let all = [
    Handler(API.Map.page) { call, _ in
      // The page's addresses are relative, and would mean something else below a slash.
      guard call.request.target.prefix(while: { $0 != "?" }).last != "/" else {
        return Response(status: 302, headers: ["Location": "../map"])
      }
      return call.service.map.page.response(to: call)
    },

    Handler(API.Map.file) { call, input in
      guard let file = call.service.map.files[input.pathValues[0]] else {
        throw APIError.notFound("The map page has no such file.")
      }
      return file.response(to: call)
    },

    Handler(API.Map.role) { call, _ in
      try call.json(Rights(role: call.key?.role ?? .read, edits: call.key?.edits ?? []))
    },

    Handler(API.Map.download) { call, download in
      let headers: HTTPHeaders = [
        "Content-Type": download.isGeoJSON ? "application/geo+json" : "text/csv; charset=utf-8",
        "Content-Disposition": "attachment", "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
      ]
      return try await Response(headers: headers, body: file(of: download, in: call.snapshot()))
    },

    Handler(API.Map.read) { call, input in
      var options = try ReadingOptions(query: input.query)
      let modified = try input.query.time(FileParameters.modified)
      let isOverwritten = try input.query.boolean(FileParameters.overwrite) == true
      let desk = call.service.files
      let bytes = try await call.body(limit: desk.bounds.fileBytes, of: "file")
      let snapshot = try await call.snapshot()
      options.venues = { snapshot.venues.all }
      let destination = FileContents.Destination(
        beacon: { snapshot.beacon($0)?.row }, isOverwritten: isOverwritten)
      return try await call.json(
        desk.read(bytes, modified: modified, options: options, for: destination))
    },
  ]

  /// What `beacon export` would write.
  private static func file(of download: MapDownload, in snapshot: Snapshot) async throws
    -> Response.Body
  {
    let start = (
      writer: BeaconWriter(format: download.isGeoJSON ? .geojson : .csv),
      query: BeaconQuery(filter: download.filter, limit: 2_000)
    )
    return try await .pieces(from: start) { state, piece in
      let hasMore: Bool
      (state, piece, hasMore) = try await Scan.run { [state] scan in
        var (state, piece) = (state, [UInt8]())
        let (matches, next) = snapshot.page(state.query, during: scan)
        let pieceBytes = Response.pieceBytes
        for match in matches {
          guard piece.count < pieceBytes, scan.step(Scan.rowCost) else {
            return (state, piece, true)
          }
          piece += try state.writer.bytes(for: [match.entry.row])
          state.query.after = BeaconQuery.Cursor(id: match.entry.id)
        }
        if next == nil { piece += state.writer.ending() }
        return (state, piece, next != nil)
      }
      return hasMore
    }
  }
}
