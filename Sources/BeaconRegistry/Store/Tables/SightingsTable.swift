import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `sightings`. No statement joins that table to another, which Citus could not do.
struct StoredSighting: Sendable {
  private(set) var sighting = Sighting(beacon: .blank, coordinate: .nullIsland)
  private(set) var digest = 0
  private(set) var keyID: Int32 = 0

  private init() {}

  /// Puts a valid sighting in its one stored form, so that equal content has an equal digest.
  init(_ given: Sighting, receivedAt: Date, keyID: Int32) {
    var sighting = given
    let milliseconds = (given.observedAt ?? receivedAt).milliseconds
    sighting.observedAt = Date(milliseconds: milliseconds)
    if given.rssi ?? 0 >= 0 { sighting.rssi = nil }
    if given.name == "" { sighting.name = nil }
    self.sighting = sighting
    self.keyID = keyID
    digest = Self.digest(of: sighting, milliseconds: given.isUntimed ? nil : milliseconds)
  }

  var time: Date { sighting.observedAt ?? .distantPast }

  var reading: Reading {
    Reading(
      milliseconds: time.milliseconds, longitude: sighting.coordinate.longitude,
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
  private static let columns: Columns<Self> = [
    Column(
      "beacon", get: \.sighting.beacon.column,
      set: { $0.sighting.beacon = try BeaconID(column: $1) }),
    Column("observed_at", \.sighting.observedAt),
    Column("digest", \.digest),
    Column("key_id", \.keyID),
    Column(
      "longitude", get: \.sighting.coordinate.longitude,
      set: { $0.sighting.coordinate = try Coordinate(longitude: $1, latitude: 0) }),
    Column(
      "latitude", get: \.sighting.coordinate.latitude,
      set: {
        $0.sighting.coordinate = try Coordinate(
          longitude: $0.sighting.coordinate.longitude, latitude: $1)
      }),
    Column("accuracy", \.sighting.accuracy),
    Column("rssi", \.sighting.rssi),
    Column("tx_power", \.sighting.txPower),
    Column(
      "mac", get: { $0.sighting.mac.map { Int($0.bits) } },
      set: { $0.sighting.mac = $1.map { MACAddress(bits: UInt64(truncatingIfNeeded: $0)) } }),
    Column("battery", \.sighting.battery),
    Column("name", \.sighting.name),
    Column("untimed", \.sighting.isUntimed),
  ]

  /// Returns the digests of those that were not there yet.
  static func insert(_ rows: [Self], on connection: Connection) throws -> Set<Int> {
    let inserted = try connection.query(
      """
      insert into sightings (\(columns.names)) select * from \(columns.unnest(rows))
      on conflict do nothing returning digest
      """)
    return Set(try inserted.map { try $0.get(0) })
  }

  /// Oldest first.
  static func forEach(of id: BeaconID, on connection: Connection, _ body: (Self) throws -> Void)
    throws
  {
    try connection.forEachRow(
      "select \(columns.names) from sightings where beacon = \(id.column) order by observed_at"
    ) { try body(columns.read($0, into: Self())) }
  }

  /// Newest first.
  static func page(
    of id: BeaconID, after cursor: SightingsQuery.Cursor?, limit: Int, on connection: Connection
  ) throws -> [Self] {
    let older: SQL? = cursor.map {
      "(observed_at, digest) < (\(Date(milliseconds: $0.milliseconds)), \($0.digest))"
    }
    return try connection.query(
      """
      select \(columns.names) from sightings where beacon = \(id.column) and \(older ?? "true")
      order by observed_at desc, digest desc limit \(limit)
      """
    ).map { try columns.read($0, into: Self()) }
  }

  static func delete(of id: BeaconID, sentBy keyID: Int32, on connection: Connection) throws {
    try connection.query("delete from sightings where beacon = \(id.column) and key_id = \(keyID)")
  }

  /// For those of the beacons that have sightings before `cutoff`, the time of the newest such.
  static func newest(of ids: [BeaconID], before cutoff: Date, on connection: Connection) throws
    -> [(id: BeaconID, time: Date)]
  {
    try connection.query(
      """
      select beacon, max(observed_at) from sightings
      where beacon = any(\(ids.map(\.column))) and observed_at < \(cutoff) group by beacon
      """
    ).map { try (BeaconID(column: $0.get(0)), $0.get(1)) }
  }

  static func delete(of ids: [BeaconID], before cutoff: Date, on connection: Connection) throws
    -> Int
  {
    try connection.query(
      "delete from sightings where beacon = any(\(ids.map(\.column))) and observed_at < \(cutoff)"
    ).affectedCount
  }
}

extension Date {
  init(milliseconds: Int) {
    self.init(timeIntervalSince1970: Double(milliseconds) / 1_000)
  }

  var milliseconds: Int { Int((timeIntervalSince1970 * 1_000).rounded()) }
}
