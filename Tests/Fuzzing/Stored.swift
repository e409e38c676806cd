import BeaconClient
import BeaconContract
import BeaconFiles
import Foundation
import Gzip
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
    var options = ReadingOptions()
    // A gateway's log needs its position.
    if bytes.starts(with: "tele/".utf8) {
      options.position = try .init(longitude: 21, latitude: 52)
    }
    try FileReader(.path(folder["file"].path), options: options).read { event in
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

  /// Packs the parts, which form feeds separate, since a fuzzer would never hit on a checksum.
  static func readWorkbook(_ bytes: [UInt8]) throws {
    let parts = bytes.split(separator: 0x0C).map(Array.init)
    let excel = [
      "[Content_Types].xml", "xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/styles.xml",
      "xl/texts.xml", "xl/sheet.xml",
    ]
    let files = zip(parts.count == 1 ? ["content.xml"] : excel, parts).map { ($0, $1) }
    try readFile(zipArchive(of: files, isStored: true) { Array(Gzip.compress($0)) })
  }

  /// A topic, a space and a payload.
  static func readGatewayMessage(_ bytes: [UInt8]) throws {
    let topic = bytes.prefix { $0 != 0x20 }
    let events = GatewayMessages().read(
      topic: String(decoding: topic, as: UTF8.self),
      payload: Array(bytes.dropFirst(topic.count + 1)))
    guard events.contains(where: { if case .hearing = $0 { true } else { false } }) else {
      throw Refused()
    }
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
