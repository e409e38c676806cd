import Arguments
import BeaconClient
import Foundation

/// Sends a batch to the route for its kind. Every request is safe to repeat.
struct BatchSender {
  let client: BeaconClient

  private static let keepingExisting = #""keep_existing":true,"#

  func send(_ batch: Batch) async throws -> Receipt {
    guard !batch.items.isEmpty else { return Receipt() }
    let items = batch.items.map(\.json)
    let receipt: Receipt =
      switch batch.kind {
      case .sighting: try await post(items, API.report.request(NoInput()), as: "sightings")
      case .beacon: try await post(items, API.register.request(NoInput()), as: "beacons")
      case .beaconIfNew:
        try await post(
          items, API.register.request(NoInput()), as: "beacons", after: Self.keepingExisting)
      case .document: try await save(batch.items[...])
      }
    try receipt.check(covers: items.count)
    return receipt
  }

  /// Nil for a batch that holds no beacons.
  func preview(_ batch: Batch) async throws -> RegistrationPreview? {
    guard batch.holdsBeacons else { return nil }
    let preview: RegistrationPreview = try await post(
      batch.items.map(\.json), API.History.preview.request(NoInput()), as: "beacons",
      after: batch.kind == .beaconIfNew ? Self.keepingExisting : "")
    try preview.receipt.check(covers: batch.items.count)
    return preview
  }

  /// The items were encoded as they were read, which is how a batch knows its size.
  private func post<Reply: Decodable>(
    _ items: [[UInt8]], _ request: HTTPRequest, as list: String, after members: String = ""
  ) async throws -> Reply {
    var request = request
    request.headers["Content-Type"] = MediaType.json.description
    let elements = Array(items.joined(separator: [UInt8(ascii: ",")]))
    request.body = Data(Array("{\(members)\"\(list)\":[".utf8) + elements + "]}".utf8)
    request.isSafeToRepeat = true
    // Giving up would never end well: what a second run repeats counts against the limit too.
    while true {
      do {
        return try await client.fetch(request)
      } catch let error as APIError where error.status == 429 {
        Output.error.note("Waiting: \(error.reason)")
        try await Task.sleep(for: .seconds(8))
      }
    }
  }

  /// One malformed document sinks a `_bulk_docs` request, so a refused batch is halved to find it.
  private func save(_ documents: ArraySlice<Batch.Item>) async throws -> Receipt {
    do {
      return try await saveAtOnce(documents)
    } catch let error as APIError where [400, 413].contains(error.status) {
      guard documents.count > 1 else {
        return Receipt(rejected: [refusal(of: documents.startIndex, in: documents, error.reason)])
      }
      let middle = documents.startIndex + documents.count / 2
      let (first, second) = try await (save(documents[..<middle]), save(documents[middle...]))
      return Receipt(
        accepted: first.accepted + second.accepted,
        duplicates: first.duplicates + second.duplicates,
        rejected: first.rejected + second.rejected)
    }
  }

  /// Without a `_rev`, a document that someone has written is a conflict, and stays as it is.
  private func saveAtOnce(_ documents: ArraySlice<Batch.Item>) async throws -> Receipt {
    let wanted = try await possiblyUnwritten(among: documents)
    var receipt = Receipt(duplicates: documents.count - wanted.count)
    guard !wanted.isEmpty else { return receipt }
    let results: JSONValue = try await post(
      wanted.map { documents[$0].json }, API.CouchDB.bulkDocuments.request(RawInput()), as: "docs")
    for (index, result) in zip(wanted, results.array ?? []) {
      switch result["error"]?.string {
      case nil: receipt.accepted += 1
      case "conflict": receipt.duplicates += 1
      case let error?:
        receipt.rejected.append(
          refusal(of: index, in: documents, result["reason"]?.string ?? error))
      }
    }
    return receipt
  }

  /// A deleted document raises no conflict, so a second run would otherwise bring it back.
  private func possiblyUnwritten(among documents: ArraySlice<Batch.Item>) async throws -> [Int] {
    let ids = documents.map { $0.documentID ?? "" }
    let known: JSONValue = try await post(
      ids.map { Array(JSONValue.string($0).description.utf8) },
      API.CouchDB.chosenDocuments.request(RawInput()), as: "keys")
    guard let rows = known["rows"]?.array, rows.count == ids.count else {
      throw ClientError(.invalidResponse, "_all_docs does not account for the ids asked about")
    }
    return ids.indices.filter { index in
      guard let revision = rows[index]["value"]?["rev"]?.string else { return true }
      // A beacon that has only been heard has a first revision, which its owner may replace.
      return BeaconID(ids[index]) != nil && revision.hasPrefix("1-")
        && rows[index]["value"]?["deleted"] != true
    }.map { documents.startIndex + $0 }
  }

  private func refusal(of index: Int, in documents: ArraySlice<Batch.Item>, _ reason: String)
    -> Receipt.Rejection
  {
    let name = documents[index].documentID.map { "\($0.quoted): " } ?? ""
    return Receipt.Rejection(index: index, reason: name + reason)
  }
}
