import Foundation

extension BeaconClient {
  /// Sends sightings, of which a bad one never sinks the rest. Needs a `submit` key.
  ///
  /// One without a time is given the present time first, so that a repeated attempt counts once.
  @discardableResult
  public func report(_ sightings: [Sighting]) async throws -> Receipt {
    var sendable: [(index: Int, sighting: Sighting)] = []
    var refused: [Receipt.Rejection] = []
    for (index, sighting) in sightings.stamped().enumerated() {
      do {
        // JSON cannot carry every invalid value. What is in the future is for the server's clock.
        try sighting.validate(now: .distantFuture)
        sendable.append((index, sighting))
      } catch {
        refused.append(Receipt.Rejection(index: index, reason: error.reason))
      }
    }
    var receipt = try await Receipt(sending: sendable.map(\.sighting)) {
      try await send(API.report, body: SightingBatch(sightings: $0), isSafeToRepeat: true)
    }
    refused += receipt.rejected.map { .init(index: sendable[$0.index].index, reason: $0.reason) }
    receipt.rejected = refused.sorted { $0.index < $1.index }
    return receipt
  }

  /// A beacon's raw sightings, newest first. Needs an `admin` key.
  public func sightings(of id: BeaconID) -> Listing<Sighting> {
    Listing { link in
      let query = SightingsQuery(beacon: id, limit: Self.pageRows)
      let page: SightingPage = try await fetch(API.sightings.request(query, page: link))
      return (page.sightings, page.next)
    }
  }
}

extension [Sighting] {
  /// The same sightings, with the present time on those that had none.
  func stamped() -> [Sighting] {
    let now = Date()
    return map { sighting in
      var sighting = sighting
      sighting.observedAt = sighting.observedAt ?? now
      return sighting
    }
  }
}
