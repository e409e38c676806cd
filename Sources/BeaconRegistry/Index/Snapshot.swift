package import BeaconContract
package import Foundation
import Postgres
import SpatialIndex

/// The index and the catalogs at one moment. It never changes, so a long reply can stream from it.
package final class Snapshot: Sendable {
  let index: Index
  package let epoch: UUID
  let catalogs: Catalogs
  let catalogsVersion: UUID

  private init(index: Index, catalogs: Catalogs, state: RegistryState) {
    self.index = index
    self.catalogs = catalogs
    epoch = state.epoch
    catalogsVersion = state.catalogsVersion
  }

  package var updateSeq: Int { index.seq }
  package var spatialSeq: Int { index.spatialSeq }
  package var beaconCount: Int { index.beaconsByID.count }
  package var placeCount: Int { index.places.count }

  package var venues: Venues { catalogs.venues }

  package func key(_ hash: Key.Hash) -> Key? { catalogs.keys[hash] }
  package func beacon(_ id: BeaconID) -> BeaconEntry? { index.beaconsByID[id] }

  func isLevel(with state: RegistryState) -> Bool {
    updateSeq == state.updateSeq && includes(state)
  }

  func includes(_ state: RegistryState) -> Bool {
    updateSeq >= state.updateSeq && epoch == state.epoch && catalogsVersion == state.catalogsVersion
  }

  /// Nil unless that is all that has happened since.
  func applying(_ commit: Commit) -> Snapshot? {
    guard commit.changes.first?.seq == updateSeq + 1, commit.state.epoch == epoch,
      commit.state.catalogsVersion == catalogsVersion
    else { return nil }
    var index = index
    guard (try? index.apply(commit.changes)) != nil else { return nil }
    return Snapshot(index: index, catalogs: catalogs, state: commit.state)
  }

  /// The database's present state. It reads only what has changed since `previous`, and of that
  /// only what this server did not write itself.
  static func following(
    _ previous: Snapshot?, ownCommits: (RegistryState) -> [Commit] = { _ in [] },
    on connection: Connection,
    log: (String) -> Void
  ) throws -> Snapshot {
    let state = try RegistryState(reading: connection)
    var commits = ownCommits(state)
    if let previous, previous.isLevel(with: state) { return previous }
    if let previous,
      try !state.hasPassed(seq: previous.updateSeq, epoch: previous.epoch, on: connection)
    {
      log("the database has been restored or replaced; reading the index again")
      // However it was done, the next write must not reuse numbers within this epoch.
      try RegistryState.end(epoch: previous.epoch, on: connection)
      return try following(nil, on: connection, log: log)
    }
    var index = try previous?.index ?? Index(reading: connection, expecting: state.documentCount)
    // Word of a commit may arrive while those before it are applied.
    while !commits.isEmpty {
      for commit in commits.sorted(by: { $0.state.updateSeq < $1.state.updateSeq })
      where commit.state.epoch == state.epoch && commit.changes.first?.seq == index.seq + 1 {
        try index.apply(commit.changes)
      }
      commits = ownCommits(state)
    }
    if case let reached = index.seq, reached < state.updateSeq {
      try index.catchUp(on: connection)
      guard try PurgeHorizon(on: connection).seq <= reached else {
        log("a deletion was purged before it reached this server; reading the index again")
        return try following(nil, on: connection, log: log)
      }
    }

    let isSameEpoch = previous?.epoch == state.epoch
    var catalogs = (isSameEpoch ? previous?.catalogs : nil) ?? Catalogs()
    if !isSameEpoch || previous?.catalogsVersion != state.catalogsVersion {
      try catalogs.catchUp(on: connection)
    }
    return Snapshot(index: index, catalogs: catalogs, state: state)
  }
}
