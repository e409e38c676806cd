import BeaconClient
import Foundation

/// The data of one check: a UUID that nobody else has, at a spot in the South Pacific.
struct Site: Sendable {
  let url: URL
  let key: String
  let admin: BeaconClient
  let uuid = UUID()
  private let corner = (longitude: Double.random(in: -130 ... -120), latitude: -48.0)

  /// Lends a site, and then removes its beacons and the keys that bear its name.
  static func with(url: URL, key: String, _ body: (Site) async throws -> Void) async throws {
    let site = Site(url: url, key: key, admin: BeaconClient(url, key: key))
    do {
      try await body(site)
    } catch {
      try? await site.clear()
      throw error
    }
    try await site.clear()
  }

  var keyName: String { "integration \(uuid)" }
  var everything: BeaconFilter { BeaconFilter(uuid: uuid) }

  func id(_ minor: Int) -> BeaconID {
    BeaconID(uuid: uuid, major: 1, minor: UInt16(minor))
  }

  /// Each step is 111 m further north.
  func point(_ step: Int) throws -> Coordinate {
    try Coordinate(longitude: corner.longitude, latitude: corner.latitude + Double(step) / 1_000)
  }

  func box(steps: ClosedRange<Int>) throws -> BoundingBox {
    try BoundingBox(
      west: corner.longitude - 0.0001, south: point(steps.lowerBound).latitude - 0.0001,
      east: corner.longitude + 0.0001, north: point(steps.upperBound).latitude + 0.0001)
  }

  /// Beacon `minor`, heard at the step of the same number.
  func sighting(_ minor: Int, secondsAgo: Double = 0, from now: Date = Date()) throws -> Sighting {
    try Sighting(
      beacon: id(minor), coordinate: point(minor), accuracy: 5, rssi: -60,
      observedAt: now - secondsAgo)
  }

  func client(as role: Role) async throws -> (client: BeaconClient, keyID: Int) {
    let issued = try await admin.createKey(name: keyName, role: role)
    return (BeaconClient(url, key: issued.key), issued.id)
  }

  /// Runs the command, which finds the registry in this process's environment.
  @discardableResult
  func beacon(_ arguments: String..., input: String = "", status: Int32 = 0) throws -> String {
    let (process, source, sink, errors) = (Process(), Pipe(), Pipe(), Pipe())
    process.executableURL = URL(filePath: "/usr/bin/env")
    process.arguments = ["beacon"] + arguments
    (process.standardInput, process.standardOutput, process.standardError) = (source, sink, errors)
    try source.fileHandleForWriting.write(contentsOf: Data(input.utf8))
    try source.fileHandleForWriting.close()
    try process.run()
    let texts = try [sink, errors].map {
      String(decoding: try $0.fileHandleForReading.readToEnd() ?? Data(), as: UTF8.self)
    }
    process.waitUntilExit()
    guard process.terminationStatus == status else {
      throw Check.Failure(
        description: "beacon \(arguments[0]) ended with \(process.terminationStatus): \(texts[1])")
    }
    return texts[0]
  }

  private func clear() async throws {
    for filter in [everything, BeaconFilter(uuid: uuid, status: .retired)] {
      for beacon in try await admin.beacons(filter).all() { try await admin.delete(beacon.id) }
    }
    for key in try await admin.keys() where key.name == keyName {
      try await admin.revokeKey(key.id, erasingSightings: true)
    }
  }
}
