import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `sightings`. No statement joins that table to another, which Citus could not do.
struct StoredSighting: Sendable {
  private(set) var sighting = Sighting(beacon: .blank, coordinate: .nullIsland)
  private(set) var digest = 0
  private(set) var keyID: Int32 = 0

  /// Set only if the sighting's own time lay in the future.
  private var receivedAt: Date?
  private(set) var isInMeters = false
  private var life: Int32 = 0

  /// Clocks that are right still differ by this much.
  static let clockSlack: TimeInterval = 60

  private init() {}

  /// Puts a valid sighting in its one stored form, so that equal content has an equal digest.
  init(_ given: Sighting, receivedAt: Date, keyID: Int32) {
    var sighting = given
    let milliseconds = (given.observedAt ?? receivedAt).milliseconds
    sighting.observedAt = Date(milliseconds: milliseconds)
    if given.rssi ?? 0 >= 0 { sighting.rssi = nil }
    if given.name == "" { sighting.name = nil }
    if given.floor == "" { sighting.floor = nil }
    sighting.gateway = given.gateway.flatMap { try? Gateway.id(spelled: $0) }
    self.sighting = sighting
    if time > receivedAt + Self.clockSlack {
      self.receivedAt = Date(milliseconds: receivedAt.milliseconds)
    }
    self.keyID = keyID
    digest = Self.digest(of: sighting, milliseconds: given.isUntimed ? nil : milliseconds)
  }

  /// The time that the sighting gives, under which it is stored.
  var statedTime: Date { sighting.observedAt ?? .distantPast }
  /// The time that counts: a clock that runs ahead counts for no more than now.
  var time: Date { receivedAt ?? statedTime }

  var reported: Reported {
    // A clock that is known to be wrong gives way to any that was right within the hour.
    let time = receivedAt.map { $0 - 3_600 } ?? statedTime
    return Reported(
      name: sighting.name, battery: sighting.battery,
      batterySeen: sighting.battery.map { _ in time },
      voltage: sighting.voltage, voltageSeen: sighting.voltage.map { _ in time })
  }

  /// Checks its venue, and turns metres into degrees. The digest stays that of what was sent.
  mutating func place(in venues: Venues) throws(InvalidValue) {
    guard let place = try venues.coordinate(of: sighting.point, in: sighting.venue) else { return }
    (sighting.coordinate, sighting.point, isInMeters) = (place, nil, true)
  }

  /// Gives one with no position of its own its gateway's. With neither, it is on no floor either.
  mutating func place(by gateway: Gateway?) {
    guard !sighting.hasPosition else { return }
    let placed = gateway?.coordinate == nil ? nil : gateway
    sighting.coordinate = placed?.coordinate ?? .nullIsland
    (sighting.venue, sighting.floor) = (placed?.venue, placed?.floor)
    isInMeters = placed?.point != nil
  }

  var isIndoors: Bool { sighting.venue != nil || sighting.floor != nil }

  var reading: Reading {
    Reading(
      milliseconds: time.milliseconds, longitude: sighting.coordinate.longitude,
      latitude: sighting.coordinate.latitude, accuracy: sighting.accuracy, rssi: sighting.rssi,
      mac: sighting.mac?.bits, contributor: keyID)
  }

  /// Part of the stored format: a change here would count every old sighting again.
  private static func digest(of given: Sighting, milliseconds: Int?) -> Int {
    var sighting = given
    if given.gateway != nil {
      // It is listed with its gateway's position, and is the same sighting if it comes back so.
      (sighting.coordinate, sighting.point) = (.nullIsland, nil)
      (sighting.venue, sighting.floor) = (nil, nil)
    }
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
    content += (sighting.name ?? "").utf8
    // A later field enters only when it is present, after a NUL, which no text holds. Files had
    // voltages and floors before those were kept, so these do not make a sighting another.
    let later: KeyValuePairs<String, String?> = [
      "venue": sighting.venue,
      "floor": sighting.venue == nil ? nil : sighting.floor,
      "point": sighting.point.map { "\($0.x.bitPattern) \($0.y.bitPattern)" },
      "gateway": sighting.gateway,
    ]
    for case (let name, let value?) in later { content += "\0\(name)=\(value)".utf8 }
    return Hashing.fingerprint(content)
  }
}

extension StoredSighting {
  static let columns: Columns<Self> = [
    Column(
      "beacon", get: { Life(number: $0.life).key(of: $0.sighting.beacon) },
      set: { $0.sighting.beacon = try BeaconID(sightingKey: $1) }),
    Column("observed_at", \.sighting.observedAt),
    Column("digest", \.digest),
    Column("key_id", \.keyID),
    Column(
      "longitude", get: { $0.sighting.hasPosition ? $0.sighting.coordinate.longitude : nil },
      set: { $0.sighting.coordinate = try Coordinate(longitude: $1 ?? 0, latitude: 0) }),
    Column(
      "latitude", get: { $0.sighting.hasPosition ? $0.sighting.coordinate.latitude : nil },
      set: {
        $0.sighting.coordinate = try Coordinate(
          longitude: $0.sighting.coordinate.longitude, latitude: $1 ?? 0)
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
    Column("voltage", \.sighting.voltage),
    Column("received_at", \.receivedAt),
    Column("venue", \.sighting.venue),
    Column("floor", \.sighting.floor),
    Column("in_meters", \.isInMeters),
    Column("gateway", \.sighting.gateway),
  ]

  static var names: SQL { columns.names }

  init(_ row: Row) throws {
    self = try Self.columns.read(row, into: Self())
  }

  /// As it is stored for a beacon in that life.
  func stored(in life: Life?) -> Self {
    var row = self
    row.life = life?.number ?? 0
    return row
  }

  private static func rows(of id: BeaconID, on connection: Connection) throws -> SQL {
    try StoredEvidence.life(of: id, on: connection).rows(of: id)
  }

  /// Returns the digests of those that were not there yet.
  ///
  /// - Parameter seemNew: Saves a round trip and a search for each. If one is there after all, the
  ///   transaction fails with a unique violation.
  static func insert(_ rows: [Self], seemNew: Bool, on connection: Connection) throws -> Set<Int> {
    let insert: SQL =
      "insert into sightings (\(columns.names)) select \(columns.values(rows))"
    if seemNew, case let digests = Set(rows.lazy.map { $0.digest }), digests.count == rows.count {
      try connection.enqueue(insert, preparedAs: "insert_new_sightings")
      return digests
    }
    let inserted = try connection.query(
      "\(insert) on conflict do nothing returning digest", preparedAs: "insert_sightings")
    return Set(try inserted.map { try $0.get(0) })
  }

  /// Oldest first.
  static func forEach(of id: BeaconID, on connection: Connection, _ body: (Self) throws -> Void)
    throws
  {
    try connection.forEachRow(
      "select \(columns.names) from sightings where \(rows(of: id, on: connection)) order by observed_at"
    ) { try body(columns.read($0, into: Self())) }
  }

  /// In the order of the times that count.
  static func forEach(
    of id: BeaconID, since start: Date, on connection: Connection, _ body: (Self) throws -> Void
  ) throws {
    try connection.forEachRow(
      """
      select \(columns.names) from sightings
      where \(rows(of: id, on: connection)) and observed_at >= \(start)
        and coalesce(received_at, observed_at) >= \(start)
      order by coalesce(received_at, observed_at)
      """
    ) { try body(columns.read($0, into: Self())) }
  }

  /// The first time among the newest few, and those since `start`. Nil if there are none.
  static func firstTime(
    of id: BeaconID, amongNewest count: Int, orSince start: Date?, on connection: Connection
  ) throws -> Date? {
    let rows = try rows(of: id, on: connection)
    return try connection.query(
      """
      select min(coalesce(received_at, observed_at)) from sightings
      where \(rows) and observed_at >= least(\(start), (
        select min(observed_at) from (
          select observed_at from sightings where \(rows)
          order by observed_at desc limit \(count)) as newest))
      """)[0].get(0)
  }

  /// The first few of those in a period of milliseconds since 1970.
  static func all(of id: BeaconID, in period: Range<Int>, on connection: Connection) throws
    -> [Self]
  {
    let (start, end) = (
      Date(milliseconds: period.lowerBound), Date(milliseconds: period.upperBound)
    )
    // One from a clock that ran ahead is stored up to a day later than it counts.
    return try connection.query(
      """
      select \(columns.names) from sightings
      where \(rows(of: id, on: connection)) and observed_at >= \(start) and observed_at < \(end + 86_400)
        and coalesce(received_at, observed_at) < \(end)
      order by observed_at limit 20000
      """
    ).map { try columns.read($0, into: Self()) }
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
      select \(columns.names) from sightings where \(rows(of: id, on: connection)) and \(older ?? "true")
      order by observed_at desc, digest desc limit \(limit)
      """
    ).map { try columns.read($0, into: Self()) }
  }
}

/// The sightings of a venue. Where a floor is nil, they are those that were given in its metres.
extension StoredSighting {
  private static func condition(_ venue: String, _ floor: String?) -> SQL {
    floor.map { FloorPath(venue: venue, floor: $0).condition } ?? "venue = \(venue) and in_meters"
  }

  static func beacons(heardIn venue: String, on floor: String?, on connection: Connection) throws
    -> [BeaconID]
  {
    let rows = try connection.query(
      "select distinct beacon from sightings where \(condition(venue, floor))")
    return Set(try rows.map { try BeaconID(sightingKey: $0.get(0)) }).sorted()
  }

  static func move(
    of id: BeaconID, in venue: String, on floor: String?,
    by move: (Coordinate) throws -> Coordinate,
    on connection: Connection
  ) throws {
    let chosen: SQL = try "\(rows(of: id, on: connection)) and \(condition(venue, floor))"
    let old = try connection.query(
      "select distinct longitude, latitude from sightings where \(chosen)"
    )
    .map { try Coordinate(longitude: $0.get(0), latitude: $0.get(1)) }
    let new = try old.map(move)
    try connection.query(
      """
      update sightings set longitude = moved.new_longitude, latitude = moved.new_latitude
      from unnest(
        \(old.map(\.longitude)), \(old.map(\.latitude)), \(new.map(\.longitude)), \(new.map(\.latitude))
      ) as moved (old_longitude, old_latitude, new_longitude, new_latitude)
      where \(chosen) and longitude = moved.old_longitude and latitude = moved.old_latitude
      """)
  }

  static func forget(venue: String, on connection: Connection) throws {
    try connection.query(
      "update sightings set venue = null, in_meters = false where venue = \(venue)")
  }
}

extension Date {
  init(milliseconds: Int) {
    self.init(timeIntervalSince1970: Double(milliseconds) / 1_000)
  }

  var milliseconds: Int { Int((timeIntervalSince1970 * 1_000).rounded()) }
}
