package import BeaconContract
package import Foundation
import Postgres
import SpatialIndex

/// The index and the keys at one moment. It never changes, so a long reply can stream from it.
package final class Snapshot: Sendable {
  let index: Index
  package let epoch: UUID
  private let keys: [Key.Hash: Key]
  private let keysVersion: UUID

  private init(index: Index, keys: [Key.Hash: Key], state: RegistryState) {
    self.index = index
    self.keys = keys
    epoch = state.epoch
    keysVersion = state.keysVersion
  }

  package var updateSeq: Int { index.seq }
  package var spatialSeq: Int { index.spatialSeq }
  package var beaconCount: Int { index.beaconsByID.count }
  package var placeCount: Int { index.places.count }

  package func key(_ hash: Key.Hash) -> Key? { keys[hash] }
  package func beacon(_ id: BeaconID) -> BeaconEntry? { index.beaconsByID[id] }

  func isLevel(with state: RegistryState) -> Bool {
    updateSeq == state.updateSeq && epoch == state.epoch && keysVersion == state.keysVersion
  }

  /// The database's present state, reading no more than has changed since `previous`.
  static func following(_ previous: Snapshot?, on connection: Connection, log: (String) -> Void)
    throws -> Snapshot
  {
    let state = try RegistryState(reading: connection)
    if let previous, previous.isLevel(with: state) { return previous }
    let keptKeys = previous?.keysVersion == state.keysVersion ? previous?.keys : nil
    let keys = try keptKeys ?? Key.loadUnrevoked(on: connection)
    guard let previous else {
      let index = try Index(reading: connection, expecting: state.documentCount)
      return Snapshot(index: index, keys: keys, state: state)
    }
    guard try state.hasPassed(seq: previous.updateSeq, epoch: previous.epoch, on: connection) else {
      log("the database has been restored or replaced; reading the index again")
      // However it was done, the next write must not reuse numbers within this epoch.
      try connection.query("update registry set origin = '' where epoch = \(previous.epoch)")
      return try following(nil, on: connection, log: log)
    }
    var index = previous.index
    try index.catchUp(on: connection)
    return Snapshot(index: index, keys: keys, state: state)
  }
}
