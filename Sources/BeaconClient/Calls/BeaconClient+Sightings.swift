import Foundation

extension BeaconClient {
  /// Sends sightings, of which a bad one never sinks the rest. Needs a `submit` key.
  ///
  /// One without a time is given the present time first, so that a repeated attempt counts once.
  @discardableResult
  public func report(_ sightings: [Sighting]) async throws -> Receipt {
    let screened = ScreenedSightings(sightings)
    var receipt = try await Receipt(sending: screened.valid) {
      try await send(API.report, body: SightingBatch(sightings: $0), isSafeToRepeat: true)
    }
    let refusedThere = receipt.rejected.map {
      Receipt.Rejection(index: screened.validIndices[$0.index], reason: $0.reason)
    }
    receipt.rejected = (screened.refused + refusedThere).sorted { $0.index < $1.index }
    return receipt
  }

  /// A beacon's raw sightings, newest first. Needs an `admin` key.
  public func sightings(of id: BeaconID) -> Listing<Sighting> {
    sightings(of: id, includingUnplaced: false)
  }

  /// The same, perhaps with those by gateways that had no position.
  public func sightings(of id: BeaconID, includingUnplaced: Bool) -> Listing<Sighting> {
    Listing { link in
      let query = SightingsQuery(beacon: id, limit: Self.pageRows)
      let page: SightingPage = try await fetch(API.sightings.request(query, page: link))
      guard includingUnplaced, let unplaced = page.unplaced else {
        return (page.sightings, page.next)
      }
      let all = (page.sightings + unplaced).sorted {
        $0.observedAt ?? .distantPast > $1.observedAt ?? .distantPast
      }
      return (all, page.next)
    }
  }
}
