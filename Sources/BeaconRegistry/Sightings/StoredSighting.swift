import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `sightings`.
struct StoredSighting: Sendable {
  let sighting: Sighting
  let milliseconds: Int
  let digest: Int
  let keyID: Int32

  /// Puts a valid sighting in its one stored form, so that equal content has an equal digest.
  init(_ given: Sighting, receivedAt: Date, keyID: Int32) {
    var sighting = given
    milliseconds = Int(((given.observedAt ?? receivedAt).timeIntervalSince1970 * 1_000).rounded())
    sighting.observedAt = Date(milliseconds: milliseconds)
    if given.rssi ?? 0 >= 0 { sighting.rssi = nil }
    if given.name == "" { sighting.name = nil }
    self.sighting = sighting
    self.keyID = keyID
    digest = Self.digest(of: sighting, milliseconds: given.isUntimed ? nil : milliseconds)
  }

  var time: Date { Date(milliseconds: milliseconds) }

  var reading: Reading {
    Reading(
      milliseconds: milliseconds, longitude: sighting.coordinate.longitude,
      latitude: sighting.coordinate.latitude, accuracy: sighting.accuracy, rssi: sighting.rssi,
      mac: sighting.mac?.bits, contributor: keyID)
  }

  /// Part of the stored format: a change here would count every old sighting again.
  private static func digest(of sighting: Sighting, milliseconds: Int?) -> Int {
    var content = sighting.beacon.bytes
    content.reserveCapacity(96)
    func add(_ word: UInt64?) {
      withUnsafeBytes(of: (word ?? 1 << 63).littleEndian) { content += $0 }
    }
    add(sighting.coordinate.longitude.bitPattern)
    add(sighting.coordinate.latitude.bitPattern)
    add(sighting.accuracy?.bitPattern)
    add(sighting.mac?.bits)
    for number in [milliseconds, sighting.rssi, sighting.txPower, sighting.battery] {
      add(number.map(UInt64.init(truncatingIfNeeded:)))
    }
    return Hashing.fingerprint(content + (sighting.name ?? "").utf8)
  }
}

extension StoredSighting {
  static let columns: SQL = """
    beacon, observed_at, digest, key_id, longitude, latitude, accuracy, rssi, tx_power, mac, \
    battery, name, untimed
    """

  init(_ row: Row) throws {
    let time: Date = try row.get(1)
    milliseconds = Int((time.timeIntervalSince1970 * 1_000).rounded())
    digest = try row.get(2)
    keyID = try row.get(3)
    var sighting = try Sighting(
      beacon: BeaconID(column: row.get(0)),
      coordinate: Coordinate(longitude: row.get(4), latitude: row.get(5)), accuracy: row.get(6),
      rssi: row.get(7), txPower: row.get(8), observedAt: time,
      mac: (row.get(9) as Int?).map { MACAddress(bits: UInt64(truncatingIfNeeded: $0)) },
      battery: row.get(10), name: row.get(11))
    sighting.isUntimed = try row.get(12)
    self.sighting = sighting
  }

  /// Returns the digests of those that were not there yet.
  static func insert(_ rows: [StoredSighting], on connection: Connection) throws -> Set<Int> {
    let inserted = try connection.query(
      """
      insert into sightings (\(columns))
      select * from unnest(
        \(rows.map { $0.sighting.beacon.column }), \(rows.map { $0.time }),
        \(rows.map { $0.digest }), \(rows.map { $0.keyID }),
        \(rows.map { $0.sighting.coordinate.longitude }),
        \(rows.map { $0.sighting.coordinate.latitude }), \(rows.map { $0.sighting.accuracy }),
        \(rows.map { $0.sighting.rssi }), \(rows.map { $0.sighting.txPower }),
        \(rows.map { $0.sighting.mac.map { Int($0.bits) } }), \(rows.map { $0.sighting.battery }),
        \(rows.map { $0.sighting.name }), \(rows.map { $0.sighting.isUntimed }))
      on conflict do nothing returning digest
      """)
    return Set(try inserted.map { try $0.get(0) })
  }
}

extension Date {
  init(milliseconds: Int) {
    self.init(timeIntervalSince1970: Double(milliseconds) / 1_000)
  }
}
