import BeaconContract
import BeaconRegistry
import RestRouting

/// What to make of paths that CouchDB knows and the registry does not.
enum CouchDBPaths {
  /// `_design%2Fmain` is another spelling of `_design/main`.
  static func normalized(_ path: [String]) -> [String] {
    guard path.count > 1, path[1].utf8.count > DocumentID.designPrefix.utf8.count,
      path[1].utf8.starts(with: DocumentID.designPrefix.utf8)
    else { return path }
    let name = Substring(path[1].utf8.dropFirst(DocumentID.designPrefix.utf8.count))
    return [path[0], "_design", String(name)] + path[2...]
  }

  /// The error that names a feature which is absent, if the path belongs to one.
  static func absentFeature(at path: [String]) -> APIError? {
    guard path.first == API.CouchDB.databaseName || path.first?.first == "_" else { return nil }
    // By this answer GDAL's driver knows that it was given a database rather than a server.
    if path == [API.CouchDB.databaseName, "_all_dbs"] { return .notFound("missing") }
    // A design document may have any name.
    let parts = path.dropFirst(path.dropFirst().first == "_design" ? 3 : 0)
    return parts.lazy.compactMap { features[$0] }.first.map { .unsupported("\($0) not supported.") }
  }

  /// The error that names what CouchDB does for a method which a known path does not take here.
  static func absentFeature(_ method: HTTPMethod, at path: [String]) -> APIError? {
    guard path.first == API.CouchDB.databaseName else { return nil }
    if method.rawValue == "COPY" {
      return .unsupported("COPY is not supported; read the document and save it under a new id.")
    }
    guard method == .delete, path.count == 1 else { return nil }
    return .unsupported("Deleting the database is not supported; delete its documents instead.")
  }

  /// The answer for a path that no route matches.
  static func refusal(_ method: HTTPMethod, _ path: [String]) -> APIError {
    if let absent = absentFeature(at: path) { return absent }
    guard path.first == API.CouchDB.databaseName else {
      guard method == .put, path.count == 1 else { return .notFound("no_db_file") }
      return .unsupported("Other databases are not supported; the one database is places.")
    }
    guard path.contains("_spatial") else {
      let isAboutViews = path.last == "_info" || path.dropFirst().first == "_compact"
      return .unsupported("\(isAboutViews ? views : "Attachments are") not supported.")
    }
    return .notFound(
      "The only spatial index is _design/main/_spatial/points. JavaScript in a design document is "
        + "stored and never run; that index holds every document with loc, a GeoJSON Point, or "
        + "latitude and longitude.")
  }

  private static let views = "Map/reduce views are"

  private static let features: [String: String] = {
    let paths = [
      "Replication is": [
        "_replicate", "_replicator", "_revs_diff", "_missing_revs", "_local", "_bulk_get",
      ],
      views: ["_view", "_temp_view"],
      "Mango queries are": ["_find", "_index", "_explain"],
      "Show, list, update and rewrite functions are": [
        "_show", "_list", "_spatiallist", "_update", "_rewrite",
      ],
      "CouchDB's users and sessions, which keys replace, are": ["_session", "_users", "_security"],
      "Purging and revision limits are": ["_purge", "_revs_limit"],
      "CouchDB's administration is": [
        "_config", "_stats", "_log", "_active_tasks", "_utils", "_restart", "_db_updates",
      ],
    ]
    return Dictionary(
      uniqueKeysWithValues: paths.flatMap { name, parts in parts.map { ($0, name) } })
  }()
}
