public import Foundation
import RestMapping

/// One hearing of a beacon, and where the listener was.
public struct Sighting: Hashable, Sendable {
  /// The beacon that was heard.
  public var beacon: BeaconID
  /// Where the listener was.
  public var coordinate: Coordinate
  /// Where the listener was in the venue's metres. While this is set, `coordinate` means nothing.
  public var point: PlanPoint?
  /// The id of the gateway that heard it, which may stand in place of a position.
  public var gateway: String?
  /// The id of the venue that the listener was in. With `floor`, the sighting is part of a survey.
  public var venue: String?
  /// The floor that the listener was on.
  public var floor: String?
  /// The accuracy of `coordinate` in metres; not the range to the beacon.
  public var accuracy: Double?
  /// The signal strength in dBm. Zero and above mean unknown.
  public var rssi: Int?
  /// The strength at 1 m that the beacon declares, in dBm.
  public var txPower: Int?
  /// When it was heard. Without it, the server takes the time of receipt.
  public var observedAt: Date?
  /// The sender's address, where the platform tells it.
  public var mac: MACAddress?
  /// The beacon's battery, in percent.
  public var battery: Int?
  /// The beacon's battery, in volts.
  public var voltage: Double?
  /// A name for the beacon, used only while it has none.
  public var name: String?
  /// Says that `observedAt` is only a guess, so a repeat is recognised by the other fields alone.
  package var isUntimed = false

  /// Makes a sighting.
  public init(
    beacon: BeaconID, coordinate: Coordinate, accuracy: Double? = nil, rssi: Int? = nil,
    txPower: Int? = nil, observedAt: Date? = nil, mac: MACAddress? = nil, battery: Int? = nil,
    name: String? = nil
  ) {
    self.beacon = beacon
    self.coordinate = coordinate
    self.accuracy = accuracy
    self.rssi = rssi
    self.txPower = txPower
    self.observedAt = observedAt
    self.mac = mac
    self.battery = battery
    self.name = name
  }

  /// Makes a sighting at a point in a venue's metres.
  public init(
    beacon: BeaconID, venue: String, floor: String? = nil, point: PlanPoint,
    accuracy: Double? = nil,
    rssi: Int? = nil, observedAt: Date? = nil, mac: MACAddress? = nil
  ) {
    self.init(
      beacon: beacon, coordinate: .nullIsland, accuracy: accuracy, rssi: rssi,
      observedAt: observedAt, mac: mac)
    (self.venue, self.floor, self.point) = (venue, floor, point)
  }

  /// Makes a sighting by a gateway, whose position the registry knows.
  public init(
    beacon: BeaconID, gateway: String, rssi: Int? = nil, txPower: Int? = nil,
    observedAt: Date? = nil, mac: MACAddress? = nil, battery: Int? = nil, name: String? = nil
  ) {
    self.init(
      beacon: beacon, coordinate: .nullIsland, rssi: rssi, txPower: txPower, observedAt: observedAt,
      mac: mac, battery: battery, name: name)
    self.gateway = gateway
  }

  /// False where only `gateway` says where it was heard, and `coordinate` then means nothing.
  public var hasPosition: Bool { point != nil || !coordinate.isNullIsland }

  /// Throws what a server would say in rejecting this sighting.
  public func validate(now: Date = Date()) throws(InvalidValue) {
    if let point, !point.length.isFinite { throw InvalidValue("x or y is not a number") }
    if let gateway {
      _ = try Gateway.id(spelled: gateway)
    } else if !hasPosition {
      throw InvalidValue("the fix is at 0,0, which means that the device had no position")
    }
    if let accuracy, !(accuracy >= 0 && accuracy.isFinite) {
      throw InvalidValue("accuracy \(accuracy) is negative or not a number: the fix is invalid")
    }
    if let rssi, rssi < -200 { throw InvalidValue("rssi \(rssi) is below -200 dBm") }
    if let txPower, Int8(exactly: txPower) == nil {
      throw InvalidValue("tx_power \(txPower) is outside -128 to 127")
    }
    try Self.check(battery: battery, voltage: voltage)
    try Self.check(time: observedAt, "observed_at", now: now)
    try name?.checkAsLabel("name")
    try venue?.checkAsLabel("venue")
    try floor?.checkAsLabel("floor")
  }

  static func check(battery: Int?, voltage: Double? = nil) throws(InvalidValue) {
    if let voltage, !(voltage > 0 && voltage <= Limits.volts) {
      throw InvalidValue("voltage \(voltage) is not above 0 and at most \(Int(Limits.volts)) volts")
    }
    if let battery, !(0...100).contains(battery) {
      throw InvalidValue("battery \(battery) is outside 0 to 100 percent")
    }
  }

  static func check(time: Date?, _ field: String, now: Date) throws(InvalidValue) {
    guard let time else { return }
    guard time.timeIntervalSince1970 >= 0 else { throw InvalidValue("\(field) is before 1970") }
    guard time.timeIntervalSince(now) <= 86_400 else {
      throw InvalidValue("\(field) is more than a day in the future")
    }
  }
}

extension Sighting: Codable {
  private enum CodingKeys: String, CodingKey {
    case uuid, major, minor, advertisement, latitude, longitude, accuracy, rssi, mac, battery, name
    case voltage, venue, floor, x, y, gateway
    case txPower = "tx_power"
    case observedAt = "observed_at"
    case isUntimed = "untimed"
  }

  /// Decodes the wire form, whose identity is `uuid`, `major` and `minor`, or `advertisement`.
  public init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    let frame = try fields.decodeIfPresent(String.self, forKey: .advertisement)
      .map(Advertisement.init(hex:))
    beacon = try frame?.beacon ?? BeaconID(fields: fields, .uuid, .major, .minor)
    // Senders had fields of their own by these names before they meant anything, and one that makes
    // no sense must not cost a sighting that has its degrees.
    venue = try? fields.decodeIfPresent(String.self, forKey: .venue)
    floor = try? fields.decodeIfPresent(JSONValue.self, forKey: .floor)?.label("floor")
    gateway = try? fields.decodeIfPresent(JSONValue.self, forKey: .gateway)?.label("gateway")
    voltage = (try? fields.decodeIfPresent(Double.self, forKey: .voltage)).flatMap {
      $0 > 0 && $0 <= Limits.volts ? $0 : nil
    }
    let hasDegrees = try [.latitude, .longitude].contains {
      try fields.decodeIfPresent(Double.self, forKey: $0) != nil
    }
    if venue != nil || !hasDegrees {
      point = try PlanPoint(
        optionalX: fields.decodeIfPresent(Double.self, forKey: .x),
        y: fields.decodeIfPresent(Double.self, forKey: .y))
    }
    if gateway == "", hasDegrees || point != nil { gateway = nil }
    if point == nil, gateway == nil || hasDegrees {
      coordinate = try Coordinate(
        longitude: fields.decode(Double.self, forKey: .longitude),
        latitude: fields.decode(Double.self, forKey: .latitude))
    } else if !hasDegrees {
      coordinate = .nullIsland
    } else {
      throw InvalidValue.twoPositions
    }
    accuracy = try fields.decodeIfPresent(Double.self, forKey: .accuracy)
    rssi = try fields.decodeRounded(.rssi)
    txPower = try fields.decodeRounded(.txPower) ?? frame?.txPower
    observedAt = try fields.decodeIfPresent(Date.self, forKey: .observedAt)
    mac = try fields.decodeIfPresent(MACAddress.self, forKey: .mac)
    battery = try fields.decodeRounded(.battery)
    name = try fields.decodeIfPresent(String.self, forKey: .name)
    isUntimed = try fields.decodeIfPresent(Bool.self, forKey: .isUntimed) ?? false
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    try beacon.encode(to: &fields, .uuid, .major, .minor)
    if hasPosition || gateway == nil {
      try fields.encode(point?.y ?? coordinate.latitude, forKey: point == nil ? .latitude : .y)
      try fields.encode(point?.x ?? coordinate.longitude, forKey: point == nil ? .longitude : .x)
    }
    try fields.encodeIfPresent(gateway, forKey: .gateway)
    try fields.encodeIfPresent(venue, forKey: .venue)
    try fields.encodeIfPresent(floor, forKey: .floor)
    try fields.encodeIfPresent(accuracy, forKey: .accuracy)
    try fields.encodeIfPresent(rssi, forKey: .rssi)
    try fields.encodeIfPresent(txPower, forKey: .txPower)
    try fields.encodeIfPresent(observedAt, forKey: .observedAt)
    try fields.encodeIfPresent(mac, forKey: .mac)
    try fields.encodeIfPresent(battery, forKey: .battery)
    try fields.encodeIfPresent(voltage, forKey: .voltage)
    try fields.encodeIfPresent(name, forKey: .name)
    if isUntimed { try fields.encode(true, forKey: .isUntimed) }
  }
}
