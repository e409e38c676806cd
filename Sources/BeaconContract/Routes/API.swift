package import RestMapping
import RestRouting

/// The registry's own routes. Those it shares with other systems are in the files beside this one.
package enum API {
  package static let report = Endpoint<NoInput, SightingBatch, Receipt>(
    .post, "v1/sightings", .role(.submit), "Store sightings")

  package static let listBeacons = Endpoint<BeaconQuery, Void, BeaconPage>(
    .get, "v1/beacons", .role(.read), "List beacons in id order, or nearest first")
  package static let countBeacons = Endpoint<BeaconFilter, Void, Count>(
    .get, "v1/count", .role(.read), "Count beacons")
  package static let register = Endpoint<NoInput, BeaconBatch, Receipt>(
    .post, "v1/beacons", .editor, "Register or update many beacons")
  package static let lookUp = Endpoint<NoInput, LookupBatch, BeaconPage>(
    .post, "v1/lookup", .role(.read), "Read those of the given beacons that are known")

  package static let beacon = Endpoint<BeaconID, Void, Beacon>(
    .get, "v1/beacons/{id}", .role(.read), "Read a beacon")
  package static let replaceBeacon = Endpoint<BeaconID, BeaconEdit, Beacon>(
    .put, "v1/beacons/{id}", .editor, statuses: [200, 201],
    "Register a beacon, or replace its record")
  package static let editBeacon = Endpoint<BeaconID, BeaconEdit, Beacon>(
    .patch, "v1/beacons/{id}", .editor, "Change fields of a beacon's record")
  package static let deleteBeacon = Endpoint<BeaconID, Void, Done>(
    .delete, "v1/beacons/{id}", .editor, "Delete a beacon with its sightings and photo")
  package static let sightings = Endpoint<SightingsQuery, Void, SightingPage>(
    .get, "v1/beacons/{id}/sightings", .role(.admin), "List a beacon's sightings, newest first")

  package static let photo = Endpoint<BeaconID, Void, Photo>(
    .get, "v1/beacons/{id}/photo", .role(.read), "Read a beacon's photo")
  package static let uploadPhoto = Endpoint<BeaconID, Photo, Done>(
    .post, "v1/beacons/{id}/photo", .editor, statuses: [201], "Set a beacon's photo")
  package static let deletePhoto = Endpoint<BeaconID, Void, Done>(
    .delete, "v1/beacons/{id}/photo", .editor, "Delete a beacon's photo")

  package static let regions = Endpoint<Vicinity, Void, Regions>(
    .get, "v1/regions", .role(.read), "List the nearest UUIDs, as many as iOS can monitor")
  package static let clusters = Endpoint<ClusterQuery, Void, Clusters>(
    .get, "v1/clusters", .role(.read), "Group beacons for a map")
  package static let facets = Endpoint<NoInput, Void, Facets>(
    .get, "v1/facets", .role(.read), "List the floors and the names of properties in use")
  package static let changes = Endpoint<ChangesQuery, Void, Changes>(
    .get, "v1/changes", .role(.read), "List what has changed after a sequence number")

  package static let listKeys = Endpoint<NoInput, Void, KeyList>(
    .get, "v1/keys", .role(.admin), "List keys")
  package static let createKey = Endpoint<NoInput, KeyRequest, IssuedKey>(
    .post, "v1/keys", .role(.admin), statuses: [201], "Make a key, which is shown once")
  package static let revokeKey = Endpoint<KeyRevocation, Void, KeyRevoked>(
    .delete, "v1/keys/{id}", .role(.admin), "Revoke a key")

  package static let geosubmit = Endpoint<NoInput, JSONValue, JSONValue>(
    .post, "v2/geosubmit", .role(.submit), dialect: .ichnaea, parameters: [.key],
    "Store the iBeacons in Ichnaea reports")
  package static let geolocate = Endpoint<NoInput, GeolocateRequest, Location>(
    .post, "v1/geolocate", .role(.read), dialect: .ichnaea, parameters: [.key],
    "Locate a phone by the beacons that it hears")

  package static let health = Endpoint<NoInput, Void, Done>(
    .get, "health", .open, "Whether the process lives")
  package static let ready = Endpoint<NoInput, Void, Done>(
    .get, "ready", .open, "Whether the server can answer queries")
  package static let metrics = Endpoint<NoInput, Void, String>(
    .get, "metrics", .role(.read), "Measurements in Prometheus text")
  package static let openAPI = Endpoint<NoInput, Void, JSONValue>(
    .get, "openapi.json", .open, "Every route, in OpenAPI 3.0")
}

extension Parameter {
  package static let key = Parameter("key", .text, "A key, for clients that cannot send a header")
}

extension API {
  /// The page for browsers, and what only that page asks for.
  package enum Map {
    package static let page = Endpoint<NoInput, Void, String>(
      .get, "map", .open, dialect: .page, "The map page")
    package static let file = Endpoint<RawInput, Void, String>(
      .get, "map/{file}", .open, dialect: .page, "A script or style sheet of the map page")
    package static let role = Endpoint<NoInput, Void, String>(
      .get, "map/role", .role(.read), dialect: .page, "The role of the key, for the map page")
    package static let download = Endpoint<MapDownload, Void, String>(
      .get, "map/download", .role(.read), dialect: .page, "The map page's selection as a file")
    package static let read = Endpoint<RawInput, String, JSONValue>(
      .post, "map/read", .editor, dialect: .page, parameters: FileParameters.all,
      "Read a file as `beacon import` would, and store nothing")

    static let all = [
      page.operation, file.operation, role.operation, download.operation, read.operation,
    ]
  }
}

extension API {
  /// Every route. The server refuses to start unless it handles exactly these.
  package static let all: [APIOperation] =
    native + Venues.all + Gateways.all + Surveys.all + Events.all + History.all + Repair.all
    + CouchDB.all
    + OGC.all + Map.all

  private static let native = [
    report.operation, listBeacons.operation, countBeacons.operation, register.operation,
    lookUp.operation, beacon.operation, replaceBeacon.operation, editBeacon.operation,
    deleteBeacon.operation, sightings.operation, photo.operation, uploadPhoto.operation,
    deletePhoto.operation, regions.operation, clusters.operation, changes.operation,
    listKeys.operation, createKey.operation, revokeKey.operation, geosubmit.operation,
    geolocate.operation, health.operation, ready.operation, metrics.operation, openAPI.operation,
    facets.operation,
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
