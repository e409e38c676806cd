import BeaconContract

extension Details {
  private typealias Routes = API.CouchDB

  static let couchDB =
    database + documents(Routes.documents) + documents(Routes.designDocuments)
    + Routes.changes.map { ($0.operation, Details(reply: feed, statuses: [413, 415])) }
    + ([Routes.compact] + Routes.cleanUps).map { ($0.operation, Details(from: .unread, to: .ok)) }

  private static let feed = Content(
    schema: .feed, mediaTypes: ["application/json", "text/plain", "text/event-stream"])

  private static let database: [(APIOperation, Details)] = [
    (Routes.welcome.operation, Details(to: .welcome, statuses: [302, 401, 429])),
    (Routes.allDatabases.operation, Details(to: .array(.string))),
    (Routes.uuids.operation, Details(to: .object(["uuids": .array(.string)]), statuses: [403])),
    (Routes.database.operation, Details(to: .database)),
    (Routes.createDatabase.operation, Details(statuses: [412])),
    (Routes.spatial.operation, Details(to: .anyOf(.spatialRows, Count.schema), statuses: [304])),
    (Routes.spatialInfo.operation, Details(to: .spatialInfo)),
    (Routes.createDocument.operation, Details(from: .draft, to: .saved, statuses: [200, 409])),
    (Routes.bulkDocuments.operation, Details(from: .drafts, to: .array(.anyOf(.saved, .refused)))),
    (Routes.allDocuments.operation, Details(to: .listing, statuses: [413])),
    (Routes.chosenDocuments.operation, Details(from: .keys, to: .listing)),
    (Routes.ensureFullCommit.operation, Details(to: .committed)),
  ]

  private static func documents(_ routes: Routes.DocumentRoutes) -> [(APIOperation, Details)] {
    var put = Details(from: .draft, to: .saved, statuses: [409])
    var delete = Details(to: .saved, statuses: [409])
    (put.isGuarded, delete.isGuarded) = (true, true)
    return [
      (routes.get.operation, Details(to: .document, statuses: [304])), (routes.put.operation, put),
      (routes.delete.operation, delete),
    ]
  }
}

extension Schema {
  private static let documentMembers: KeyValuePairs = [
    "_id": string, "_rev": string, "_deleted?": boolean,
  ]

  fileprivate static let document = object(documentMembers).allowingOthers.named("Document")
  fileprivate static let draft = object(["_id?": string, "_rev?": string, "_deleted?": boolean])
    .allowingOthers.named("DocumentDraft")
  fileprivate static let drafts = object(["docs": batch(of: draft)])
  fileprivate static let keys = object(["keys?": batch(of: any)])
  fileprivate static let saved = object(["ok": boolean, "id": string, "rev?": string])
    .named("DocumentSaved")
  fileprivate static let refused = object(["id": string, "error": string, "reason": string])
  fileprivate static let unread = anyObject.noting("Not read, but its type must be JSON")
  fileprivate static let committed = object(["ok": boolean, "instance_start_time": string])

  fileprivate static let welcome = object([
    "couchdb": string, "uuid": string, "version": string,
    "vendor": object(["name": string, "version": string]),
  ])

  fileprivate static let database = object([
    "db_name": string, "doc_count": count, "doc_del_count": count, "update_seq": count,
    "purge_seq": count, "compact_running": boolean, "disk_size": count, "data_size": count,
    "instance_start_time": string, "disk_format_version": count, "committed_update_seq": count,
  ])

  fileprivate static let spatialRows = object([
    "update_seq": count,
    "rows": array(
      object([
        "id": string, "bbox": box, "geometry": point,
        "value": anyObject.noting("As in a Beacon, or else the document's fields"),
      ])),
  ]).named("SpatialRows")

  fileprivate static let spatialInfo = object([
    "name": string,
    "spatial_index": object([
      "signature": string, "language": string, "disk_size": count, "update_seq": count,
      "purge_seq": count, "waiting_clients": count, "updater_running": boolean,
      "compact_running": boolean, "waiting_commit": boolean,
    ]),
  ])

  private static let listed = object([
    "id": string, "key": string, "value": object(["rev": string, "deleted?": boolean]),
    "doc?": object(documentMembers).allowingOthers.orNull,
  ])
  fileprivate static let listing = object([
    "total_rows": count, "offset": count,
    "rows": array(anyOf(listed, object(["key": any, "error": string]))),
  ]).named("DocumentList")

  private static let change = object([
    "seq": count, "id": string, "changes": array(object(["rev": string])), "deleted?": boolean,
    "doc?": document,
  ]).named("DocumentChange")
  fileprivate static let feed = object(["results": array(change), "last_seq": count])
    .noting("With feed=continuous: a DocumentChange on each line, and `last_seq` on the last")
    .named("DocumentChanges")
}
