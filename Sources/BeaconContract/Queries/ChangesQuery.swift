package import RestRouting

/// `GET /v1/changes`.
package struct ChangesQuery: Hashable, Sendable {
  /// Nil asks for changes from now on.
  package var since: Int?
  package var epoch: String?
  package var box: BoundingBox?
  package var venue: String?
  package var limit: Int?
  package var waitSeconds: Int?
  package var isBrief = false

  package static let defaultLimit = 1_000

  package init(
    since: Int?, epoch: String? = nil, box: BoundingBox? = nil, limit: Int? = nil,
    waitSeconds: Int? = nil
  ) {
    self.since = since
    self.epoch = epoch
    self.box = box
    self.limit = limit
    self.waitSeconds = waitSeconds
  }
}

extension ChangesQuery: EndpointInput {
  package static let parameters: [Parameter] = [
    .since, .epoch, .bbox, Parameter(.venue), .changesLimit, .wait, .brief,
  ]

  package init(pathValues: [String], query: Query) throws {
    since = try query.sequenceNumber()
    epoch = query[.epoch]
    box = try query.value(.bbox, BoundingBox.init(wrapping:))
    venue = query[Parameter(.venue)]
    limit = try query.integer(.changesLimit)
    waitSeconds = try query.integer(.wait)
    isBrief = try query.boolean(.brief) ?? false
  }

  package var query: Query {
    var query: Query = [:]
    query[.since] = since?.description ?? "now"
    query[.epoch] = epoch
    query[.bbox] = box?.description
    query[Parameter(.venue)] = venue
    query[.changesLimit] = limit?.description
    query[.wait] = waitSeconds?.description
    query[.brief] = isBrief ? "true" : nil
    return query
  }
}

extension Query {
  /// The `since` parameter: nil for `now`, and 0 when it is absent.
  package func sequenceNumber() throws(InvalidValue) -> Int? {
    if self[.since] == "now" { return nil }
    return try integer(.since) ?? 0
  }
}

extension Parameter {
  static let since = Parameter("since", .text, "A sequence number, or `now`; 0 by default")
  fileprivate static let epoch = Parameter("epoch", .text, "The epoch that came with `since`")
  fileprivate static let changesLimit = Parameter(
    "limit", .integer(1...Limits.pageRows),
    "Changes in a page; \(ChangesQuery.defaultLimit) by default")
  fileprivate static let wait = Parameter(
    "wait", .integer(0...Limits.waitSeconds), "Seconds to wait when nothing has changed")
}
