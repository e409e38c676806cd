/// The body of `POST /v1/sightings`.
package struct SightingBatch: Codable, Sendable {
  package enum CodingKeys: String, CodingKey { case sightings }

  package var sightings: [Sighting]

  package init(sightings: [Sighting]) {
    self.sightings = sightings
  }
}

/// The body of `POST /v1/beacons`.
package struct BeaconBatch: Codable, Sendable {
  package enum CodingKeys: String, CodingKey {
    case beacons
    case keepExisting = "keep_existing"
  }

  package var beacons: [Registration]
  /// Leaves alone each beacon that its owner has written or deleted, counting it as a duplicate.
  package var keepExisting: Bool?

  package init(beacons: [Registration], keepExisting: Bool? = nil) {
    self.beacons = beacons
    self.keepExisting = keepExisting
  }
}

/// The body of `POST /v1/lookup`.
package struct LookupBatch: Codable, Sendable {
  package enum CodingKeys: String, CodingKey { case ids }

  package var ids: [BeaconID]

  package init(ids: [BeaconID]) {
    self.ids = ids
  }
}

/// What became of each item in a batch. Whatever it counts is committed.
public struct Receipt: Hashable, Codable, Sendable {
  /// An item that was refused.
  public struct Rejection: Hashable, Codable, Sendable {
    /// Its place in the batch, from 0.
    public let index: Int
    /// What is wrong with it.
    public let reason: String

    /// Makes one for a preview or a test.
    public init(index: Int, reason: String) {
      self.index = index
      self.reason = reason
    }
  }

  private enum CodingKeys: String, CodingKey {
    case accepted, duplicates, rejected
    case updateSeq = "update_seq"
  }

  /// Items that changed the registry.
  public package(set) var accepted: Int
  /// Items that the registry had already.
  public package(set) var duplicates: Int
  /// Items that were refused.
  public package(set) var rejected: [Rejection]
  /// The registry's sequence number after the batch.
  public package(set) var updateSeq: Int

  /// Makes one for a preview or a test.
  public init(
    accepted: Int = 0, duplicates: Int = 0, rejected: [Rejection] = [], updateSeq: Int = 0
  ) {
    self.accepted = accepted
    self.duplicates = duplicates
    self.rejected = rejected
    self.updateSeq = updateSeq
  }
}
