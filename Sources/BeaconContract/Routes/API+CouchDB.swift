package import RestMapping
import RestRouting

extension API {
  /// The routes of CouchDB 1.x and GeoCouch, on the one database `places`.
  package enum CouchDB {
    package typealias Read = Endpoint<RawInput, Void, JSONValue>
    package typealias Write = Endpoint<RawInput, JSONValue, JSONValue>

    package static let databaseName = "places"

    package static let welcome = Read(
      .get, "", .open, dialect: .couchDB, "CouchDB's welcome; a browser is led to the map")
    package static let allDatabases = read("_all_dbs", "List databases")
    package static let uuids = read("_uuids", [.uuidCount], "Make document ids")
    package static let database = read("places", "Count documents")
    package static let createDatabase = Read(
      .put, "places", .role(.admin), dialect: .couchDB, statuses: [],
      "Always 412, since the database exists")

    package static let spatial = Endpoint<SpatialQuery, Void, JSONValue>(
      .get, "places/_design/main/_spatial/points", .role(.read), dialect: .couchDB,
      "GeoCouch's bounding-box query")
    package static let spatialInfo = read(
      "places/_design/main/_spatial/_info", "Describe the spatial index")

    package static let createDocument = write(
      .post, "places", [.batch], [201, 202], "Save a document under its `_id`, or a new one")
    package static let documents = DocumentRoutes("places/{docid}", "a document", .editor)
    package static let designDocuments = DocumentRoutes(
      "places/_design/{name}", "a design document", .role(.admin))
    package static let bulkDocuments = write(
      .post, "places/_bulk_docs", [], [201], "Save or delete many documents")

    package static let allDocuments = read(
      "places/_all_docs", Parameter.allDocuments, "List documents in byte order of id")
    package static let chosenDocuments = Write(
      .post, "places/_all_docs", .role(.read), dialect: .couchDB,
      parameters: Parameter.allDocuments, "List the documents that `keys` names")
    package static let changes = [HTTPMethod.get, .post].map {
      Read(
        $0, "places/_changes", .role(.read), dialect: .couchDB, parameters: Parameter.feed,
        "Follow changes")
    }

    package static let ensureFullCommit = Read(
      .post, "places/_ensure_full_commit", .role(.read), dialect: .couchDB, statuses: [201],
      "Nothing to do: every acknowledged write is committed")
    package static let compact = maintenance("places/_compact", "Drop old revisions")
    package static let cleanUps = [
      "places/_view_cleanup", "places/_spatial_cleanup", "places/_design/main/_spatial/_compact",
    ].map { maintenance($0, "Nothing to do: the index keeps itself compact") }

    package struct DocumentRoutes: Sendable {
      package let get: Read
      package let put: Write
      package let delete: Read

      fileprivate init(_ path: PathPattern, _ noun: String, _ access: APIOperation.Access) {
        get = read(path, [.revision], "Read \(noun)")
        put = write(.put, path, [.revision, .batch], [200, 201, 202], "Save \(noun)", access)
        delete = Read(
          .delete, path, access, dialect: .couchDB, parameters: [.revision], "Delete \(noun)"
        )
      }
    }

    private static func read(
      _ path: PathPattern, _ parameters: [Parameter], _ summary: String
    ) -> Read {
      Read(.get, path, .role(.read), dialect: .couchDB, parameters: parameters, summary)
    }

    private static func read(_ path: PathPattern, _ summary: String) -> Read {
      read(path, [], summary)
    }

    private static func write(
      _ method: HTTPMethod, _ path: PathPattern, _ parameters: [Parameter], _ statuses: [Int],
      _ summary: String, _ access: APIOperation.Access = .editor
    ) -> Write {
      Write(
        method, path, access, dialect: .couchDB, parameters: parameters, statuses: statuses,
        summary)
    }

    private static func maintenance(_ path: PathPattern, _ summary: String) -> Read {
      Read(.post, path, .role(.admin), dialect: .couchDB, statuses: [202], summary)
    }
  }
}

extension Parameter {
  package static let uuidCount = Parameter("count", .integer(0...Int.max), "How many; at most 1000")
  package static let revision = Parameter("rev", .text, "A revision")
  package static let batch = Parameter(
    "batch", .choice(["ok"]), "Answer 202 without a revision; the write is still committed first")

  private static let startKey = Parameter("startkey", .text, "The first id, as a JSON string")
  private static let endKey = Parameter("endkey", .text, "The last id, as a JSON string")
  private static let onlyKey = Parameter("key", .text, "The only id, as a JSON string")
  package static let keys = Parameter("keys", .text, "The ids, as a JSON array")
  package static let inclusiveEnd = Parameter("inclusive_end", .boolean, "Include `endkey` itself")
  package static let descending = Parameter("descending", .boolean, "Reverse the order")
  package static let includeDocs = Parameter("include_docs", .boolean, "Add each document")
  package static let skip = Parameter("skip", .integer(0...Int.max), "Rows to pass over")
  package static let rowLimit = Parameter("limit", .integer(0...Int.max), "Rows at most")
  fileprivate static let allDocuments: [Parameter] = [
    .startKey, .endKey, .onlyKey, .keys, .inclusiveEnd, .descending, .includeDocs, .skip, .rowLimit,
  ]

  package static let feedKind = Parameter(
    "feed", .choice(["normal", "longpoll", "continuous", "eventsource"]),
    "Whether to wait, and for how long")
  package static let timeout = Parameter(
    "timeout", .integer(0...Int.max), "Milliseconds of silence that end a feed; at most 60000")
  package static let heartbeat = Parameter(
    "heartbeat", .text, "Milliseconds between blank lines, which keep a feed open")
  fileprivate static let feed: [Parameter] = [
    .since, .rowLimit, .includeDocs, .descending, .feedKind, .timeout, .heartbeat,
  ]
}
