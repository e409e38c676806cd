import BeaconClient
import BeaconContract
import BeaconFiles
import Foundation
import Positioning
import RestClient
import RestMapping
import TestSupport

/// The readers of users' files and of our own stored state.
enum Stored {
  /// Every format that `beacon import` takes. It must be a real file, as a zip archive needs.
  static func readFile(_ bytes: [UInt8]) throws {
    let folder = try TemporaryDirectory()
    defer { withExtendedLifetime(folder) {} }
    try Data(bytes).write(to: folder["file"])
    var items = 0
    try FileReader(.path(folder["file"].path)).read { event in
      guard case .item(let item, let line) = event else { return }
      require(line >= 1, "lines count from 1")
      items += 1
      switch item {
      case .sighting(let sighting): _ = try? Mapper().encode(sighting)
      case .beacon(let beacon), .beaconIfNew(let beacon): _ = try? Mapper().encode(beacon)
      case .document(let document): require(document["_id"] != nil, "a document has an id")
      }
    }
    guard items > 0 else { throw Refused() }
  }

  static func readEvidence(_ bytes: [UInt8]) throws {
    var evidence = try (try? Evidence(bytes: bytes)) ?? Evidence(bytes: sealed(bytes))
    require(try Evidence(bytes: evidence.bytes) == evidence, "evidence round-trips")
    evidence.add([
      Reading(
        milliseconds: 1_700_000_000_000, longitude: 21, latitude: 52, accuracy: 5, rssi: -70,
        mac: nil, contributor: 1)
    ])
    guard let estimate = evidence.estimate else { return }
    require(
      abs(estimate.longitude) <= 180 && abs(estimate.latitude) <= 90 && estimate.accuracy.isFinite,
      "an estimate is on the globe")
  }

  /// Ends the bytes with the right checksum, which a fuzzer would never hit on.
  private static func sealed(_ bytes: [UInt8]) -> [UInt8] {
    let content = Array(bytes.prefix((bytes.count - 1) / 24 * 24 + 1))
    let odd: UInt64 = 0x9E37_79B9_7F4A_7C15
    let sum = stride(from: 1, to: content.count, by: 8).reduce(1 as UInt64) { sum, start in
      let word = content[start..<start + 8].reversed().reduce(0) { $0 << 8 | UInt64($1) }
      let once = (word ^ word >> 32) &* odd
      return sum &* 31 &+ (once ^ once >> 29) &* odd
    }
    return content + withUnsafeBytes(of: sum.littleEndian, Array.init)
  }

  static func readStore(_ bytes: [UInt8]) async throws {
    let folder = try TemporaryDirectory()
    defer { withExtendedLifetime(folder) {} }
    try Data(bytes).write(to: folder["store"])
    let store = try Store<Beacon>(file: folder["store"])
    if let damage = store.damage {
      require(try Data(contentsOf: damage.file) == Data(bytes), "a damaged store is kept")
      throw damage
    }
    try await store.merge([])
    let reopened = try Store<Beacon>(file: folder["store"])
    let (before, after) = await (store.all.map(\.id), reopened.all.map(\.id))
    require(reopened.damage == nil && before == after, "a store reads what it wrote")
  }

  static func readOfflineCopy(_ bytes: [UInt8]) async throws {
    let folder = try TemporaryDirectory()
    defer { withExtendedLifetime(folder) {} }
    try Data(bytes).write(to: folder["copy"])
    let copy = try OfflineCopy(file: folder["copy"])
    if let damage = copy.damage {
      require(try Data(contentsOf: damage.file) == Data(bytes), "a damaged copy is kept")
      throw damage
    }
    let nearest = await copy.nearest(to: try Coordinate(longitude: 21, latitude: 52))
    require(nearest.allSatisfy { $0.distance?.isFinite == true }, "a distance is a number")
  }

  static func readOutbox(_ bytes: [UInt8]) async throws {
    let folder = try TemporaryDirectory()
    defer { withExtendedLifetime(folder) {} }
    try Data(bytes).write(to: folder["open.jsonl"])
    let outbox = Outbox(folder: folder.url)
    let before = try await outbox.count()
    let sighting = try Sighting(
      beacon: BeaconID(uuid: UUID(), major: 1, minor: 2),
      coordinate: Coordinate(longitude: 21, latitude: 52))
    _ = try? await outbox.record([sighting])
    let after = try? await outbox.count()
    require(after == before + 1, "whatever an outbox holds, it takes the next sighting")
    guard before > 0 else { throw Refused() }
  }
}
