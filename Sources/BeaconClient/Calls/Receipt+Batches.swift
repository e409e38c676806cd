extension Receipt {
  /// Small enough for the 1 MiB that proxies commonly allow a body.
  private static let batchItems = 2_000

  /// Sends any number of items in batches, and adds up what became of them.
  init<Item>(sending items: [Item], with send: ([Item]) async throws -> Receipt) async throws {
    self.init()
    for batch in items.batches(of: Self.batchItems) {
      let part = try await send(Array(batch))
      // An outbox deletes what a receipt covers, so it must cover every item.
      try part.check(covers: batch.count)
      accepted &+= part.accepted
      duplicates &+= part.duplicates
      rejected += part.rejected.map { .init(index: batch.startIndex + $0.index, reason: $0.reason) }
      updateSeq = part.updateSeq
    }
  }

  package func check(covers count: Int) throws {
    guard accepted &+ duplicates &+ rejected.count == count,
      rejected.allSatisfy({ (0..<count).contains($0.index) })
    else { throw ClientError(.invalidResponse, "the receipt does not account for the items sent") }
  }
}

extension Array {
  func batches(of size: Int) -> [ArraySlice<Element>] {
    stride(from: 0, to: count, by: size).map { self[$0...].prefix(size) }
  }
}
