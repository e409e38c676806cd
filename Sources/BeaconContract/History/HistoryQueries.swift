package import RestRouting

/// One page of a list that runs from the newest to the oldest.
package struct HistoryPaging: EndpointInput, Hashable {
  package static let parameters: [Parameter] = [.limit, .after]

  package var limit: Int?
  /// The number of the last item of the page before.
  package var after: Int?

  package init(limit: Int? = nil, after: Int? = nil) {
    (self.limit, self.after) = (limit, after)
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(limit: query.integer(.limit), after: query.integer(.after))
  }

  package var query: Query {
    var query: Query = [:]
    query[.limit] = limit?.description
    query[.after] = after?.description
    return query
  }
}

/// The changes of one beacon, which is in the path, or of all.
package struct HistoryQuery: EndpointInput, Hashable {
  package static let parameters = HistoryPaging.parameters + [batch, author]
  private static let batch = Parameter("batch", .text, "Only the changes of this batch")
  private static let author = Parameter("by", .text, "Only those by a key of this name")

  package var beacon: BeaconID?
  package var batch: String?
  package var author: String?
  package var paging: HistoryPaging

  package init(
    beacon: BeaconID? = nil, batch: String? = nil, author: String? = nil, paging: HistoryPaging
  ) {
    (self.beacon, self.batch, self.author, self.paging) = (beacon, batch, author, paging)
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(
      beacon: pathValues.first.map { try BeaconID(parsing: $0) },
      batch: query.value(Self.batch) { try EditBatch.checked(id: $0) }, author: query[Self.author],
      paging: HistoryPaging(pathValues: [], query: query))
    try author?.checkAsLabel("by")
  }

  package var pathValues: [String] { beacon?.pathValues ?? [] }

  package var query: Query {
    var query = paging.query
    query[Self.batch] = batch
    query[Self.author] = author
    return query
  }
}

package struct ChangePath: EndpointInput, Hashable {
  package let id: Int

  package init(_ id: Int) {
    self.id = id
  }

  package init(pathValues: [String], query: Query) throws {
    guard let id = Int(pathValues[0]) else {
      throw InvalidValue("\(pathValues[0].quoted) is not the number of a change")
    }
    self.id = id
  }

  package var pathValues: [String] { [id.description] }
}

/// One step in undoing a batch, which goes from its newest change to its oldest.
package struct BatchUndo: EndpointInput, Hashable {
  package static let parameters = [limit, .after, into]
  private static let limit = Parameter(
    "limit", .integer(1...Limits.pageRows), "Changes in one step; the maximum by default")
  private static let into = Parameter("into", .text, "The batch of the undo; `next` sets it")

  package let batch: String
  package var paging: HistoryPaging
  package var into: String?

  package init(of batch: String, paging: HistoryPaging = HistoryPaging(), into: String? = nil) {
    (self.batch, self.paging, self.into) = (batch, paging, into)
  }

  package init(pathValues: [String], query: Query) throws {
    try self.init(
      of: EditBatch.checked(id: pathValues[0]), paging: HistoryPaging(pathValues: [], query: query),
      into: query.value(Self.into) { try EditBatch.checked(id: $0) })
  }

  package var pathValues: [String] { [batch] }

  package var query: Query {
    var query = paging.query
    query[Self.into] = into
    return query
  }
}

/// The beacons to edit at once.
package struct EditSelection: EndpointInput, Hashable {
  package static let parameters = BeaconFilter.parameters + [all]
  private static let all = Parameter("all", .boolean, "Needed in place of a filter, to edit all")

  package let filter: BeaconFilter

  package init(_ filter: BeaconFilter) {
    self.filter = filter
  }

  package init(pathValues: [String], query: Query) throws {
    filter = try BeaconFilter(pathValues: [], query: query)
    // A path that lost its id must not edit the whole registry.
    guard try query.boolean(Self.all) == true || filter != BeaconFilter() else {
      throw InvalidValue("give a filter, or all=true to edit every beacon that is not retired")
    }
  }

  package var query: Query {
    var query = filter.query
    if filter == BeaconFilter() { query[Self.all] = "true" }
    return query
  }
}
