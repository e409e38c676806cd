extension API {
  /// Every route. The server refuses to start unless it handles exactly these.
  package static let all: [APIOperation] = native + CouchDB.all + OGC.all + Map.all

  private static let native = [
    report.operation, listBeacons.operation, countBeacons.operation, register.operation,
    lookUp.operation, beacon.operation, replaceBeacon.operation, editBeacon.operation,
    deleteBeacon.operation, sightings.operation, photo.operation, uploadPhoto.operation,
    deletePhoto.operation, regions.operation, clusters.operation, changes.operation,
    listKeys.operation, createKey.operation, revokeKey.operation, geosubmit.operation,
    geolocate.operation, health.operation, ready.operation, metrics.operation, openAPI.operation,
  ]
}

extension API.CouchDB {
  fileprivate static var all: [APIOperation] {
    let reads = [
      welcome, allDatabases, uuids, database, createDatabase, spatialInfo, documents.get,
      documents.delete, designDocuments.get, designDocuments.delete, allDocuments, ensureFullCommit,
      compact,
    ]
    let writes = [
      createDocument, documents.put, designDocuments.put, bulkDocuments, chosenDocuments,
    ]
    return [spatial.operation] + (reads + changes + cleanUps).map(\.operation)
      + writes.map(\.operation)
  }
}
