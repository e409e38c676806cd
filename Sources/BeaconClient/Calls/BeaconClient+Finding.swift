public import Foundation

extension BeaconClient {
  static let pageRows = 2_000

  /// The beacons that match, in order of id.
  public func beacons(_ filter: BeaconFilter = BeaconFilter()) -> Listing<Beacon> {
    Listing { link in
      let page = try await page(of: BeaconQuery(filter: filter, limit: Self.pageRows), at: link)
      return (page.rows, page.next)
    }
  }

  /// Up to `limit` beacons that match, nearest first, each with its `distance`.
  public func nearest(
    to center: Coordinate, withinMeters meters: Double? = nil, limit: Int = 20,
    matching filter: BeaconFilter = BeaconFilter()
  ) async throws -> [Beacon] {
    var beacons: [Beacon] = []
    let vicinity = Vicinity(center: center, meters: meters)
    try await forEachPage(of: BeaconQuery(filter: filter, vicinity: vicinity), limit: limit) {
      beacons += $1
    }
    return beacons
  }

  /// How many beacons match.
  public func count(_ filter: BeaconFilter = BeaconFilter()) async throws -> Int {
    try await send(API.countBeacons, filter).count
  }

  /// One beacon. Throws an `APIError` with status 404 if it is unknown.
  public func beacon(_ id: BeaconID) async throws -> Beacon {
    try await send(API.beacon, id)
  }

  /// Those of the beacons that the registry knows.
  public func lookUp(_ ids: [BeaconID]) async throws -> [Beacon] {
    var beacons: [Beacon] = []
    for batch in ids.batches(of: Limits.batchItems) {
      let body = LookupBatch(ids: Array(batch))
      beacons += try await send(API.lookUp, body: body, isSafeToRepeat: true).rows
    }
    return beacons
  }

  /// The UUIDs that an app at this point should monitor.
  public func regions(near center: Coordinate, withinMeters meters: Double? = nil) async throws
    -> Regions
  {
    try await send(API.regions, Vicinity(center: center, meters: meters))
  }

  /// The beacons that match, grouped for a web map at this zoom level.
  public func clusters(_ filter: BeaconFilter = BeaconFilter(), zoom: Int) async throws -> Clusters
  {
    try await send(API.clusters, ClusterQuery(filter: filter, zoom: zoom))
  }

  /// The same, with how many in each cluster are flagged, or active and not heard since a time.
  public func clusters(_ filter: BeaconFilter = BeaconFilter(), zoom: Int, silentSince: Date)
    async throws -> Clusters
  {
    var query = ClusterQuery(filter: filter, zoom: zoom)
    query.silentSince = silentSince
    return try await send(API.clusters, query)
  }

  /// The floors and the names of properties that are in use.
  public func facets() async throws -> Facets {
    try await send(API.facets, NoInput())
  }

  /// Where a phone that hears these beacons is. Nil if they do not tell.
  public func locate(_ heard: [HeardBeacon]) async throws -> Location? {
    do {
      return try await send(API.geolocate, body: GeolocateRequest(heard), isSafeToRepeat: true)
    } catch let error as APIError where error.name == "notFound" {
      return nil
    }
  }

  /// One page of what has changed after a sequence number, or from now on for nil.
  ///
  /// Pass each reply's `updateSeq` and `epoch` to the next call. When nothing has changed, the
  /// server holds its answer for up to `wait`, which is cut to a minute.
  public func changes(
    since: Int?, epoch: String? = nil, box: BoundingBox? = nil, wait: Duration? = nil
  ) async throws -> Changes {
    try await fetch(request(ChangesQuery(since: since, epoch: epoch, box: box), wait: wait))
  }

  func request(_ query: ChangesQuery, wait: Duration?) -> HTTPRequest {
    var query = query
    query.waitSeconds = wait.map {
      min(max(0, Int(clamping: $0.components.seconds)), Limits.waitSeconds)
    }
    var request = API.changes.request(query)
    request.timeout = http.timeout + .seconds(query.waitSeconds ?? 0)
    return request
  }

  /// Hands over each page's sequence number and rows, until there are no more or `limit` is met.
  package func forEachPage(
    of query: BeaconQuery, limit: Int = .max, _ body: (_ updateSeq: Int, [Beacon]) throws -> Void
  ) async throws {
    var query = query
    query.limit = min(limit, Self.pageRows)
    var (link, wanted) = (String?.none, limit)
    while wanted > 0 {
      let page = try await page(of: query, at: link)
      try body(page.updateSeq, Array(page.rows.prefix(wanted)))
      link = page.next
      wanted = link == nil ? 0 : wanted - page.rows.count
    }
  }

  private func page(of query: BeaconQuery, at link: String?) async throws -> BeaconPage {
    try await fetch(API.listBeacons.request(query, page: link))
  }
}
