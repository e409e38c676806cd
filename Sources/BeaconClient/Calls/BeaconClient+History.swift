import Foundation

/// These need an `admin` key, or one that edits the venue.
extension BeaconClient {
  /// A client whose edits all belong to one batch, to be undone as one. Take the id from
  /// `EditBatch.newID()`.
  public func inBatch(_ id: String, note: String? = nil) -> BeaconClient {
    var client = self
    client.http.middleware.append(BatchHeaders(id: id, note: note))
    return client
  }

  /// Owners' edits, newest first: of one beacon, one batch or one key's name, or all.
  public func history(of beacon: BeaconID? = nil, batch: String? = nil, by author: String? = nil)
    -> Listing<RecordChange>
  {
    Listing { link in
      let query = HistoryQuery(
        beacon: beacon, batch: batch, author: author,
        paging: HistoryPaging(limit: Self.historyRows))
      let route = beacon == nil ? API.History.list : API.History.ofBeacon
      let page: HistoryPage = try await fetch(route.request(query, page: link))
      return (page.changes, page.next)
    }
  }

  /// Imports and other batches of edits, newest first.
  public func batches() -> Listing<EditBatch> {
    Listing { link in
      let page: BatchPage = try await fetch(
        API.History.batches.request(HistoryPaging(), page: link))
      return (page.batches, page.next)
    }
  }

  /// Reverts a change. Throws an `APIError` with status 409 if its fields have been edited since.
  @discardableResult
  public func undo(change id: Int) async throws -> EditOutcome {
    try await send(API.History.undo, ChangePath(id))
  }

  /// Reverts a batch, but for what has been edited since. If it fails part of the way, call it again.
  @discardableResult
  public func undo(batch id: String) async throws -> EditOutcome {
    let first = try BatchUndo(
      of: EditBatch.checked(id: id), paging: HistoryPaging(limit: Self.pageRows))
    var total = try await send(API.History.undoBatch, first)
    while let link = total.next {
      let step: EditOutcome = try await fetch(API.History.undoBatch.request(first, page: link))
      total.changed += step.changed
      total.unchanged += step.unchanged
      total.rejected += step.rejected
      total.next = step.next
    }
    return total
  }

  /// Changes the fields that `edit` names in every beacon that matches, as one batch.
  @discardableResult
  public func edit(matching filter: BeaconFilter, _ edit: BeaconEdit) async throws -> EditOutcome {
    try await fetch(API.History.editMatching.request(EditSelection(filter), body: edit))
  }

  /// Gives a beacon's record and place to a new device, and retires it. Returns the new one.
  @discardableResult
  public func replace(_ id: BeaconID, withDevice device: BeaconID) async throws -> Beacon {
    try await fetch(API.History.replaceDevice.request(id, body: Replacement(with: device)))
  }

  /// What `register` would do with these beacons. It changes nothing.
  public func preview(_ beacons: [Registration]) async throws -> RegistrationPreview {
    try await send(API.History.preview, body: BeaconBatch(beacons: beacons), isSafeToRepeat: true)
  }

  private static let historyRows = 500
}

private struct BatchHeaders: Middleware {
  let id: String
  let note: String?

  func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws -> HTTPResponse
  {
    var request = request
    request.headers[EditBatch.idHeader] = try EditBatch.checked(id: id)
    request.headers[EditBatch.noteHeader] = note.flatMap {
      String(String.UnicodeScalarView($0.unicodeScalars.prefix(200)))
        .addingPercentEncoding(withAllowedCharacters: .urlPathAllowed)
    }
    return try await next(request)
  }
}
