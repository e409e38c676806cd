import Foundation
package import Positioning
package import RestMapping

/// One reading of a beacon by a phone. Give each of the last 30 seconds' readings.
public struct HeardBeacon: Hashable, Sendable {
  /// The beacon.
  public var id: BeaconID
  /// The signal strength in dBm. Zero and above mean unknown.
  public var rssi: Int?
  /// How long ago it was heard. Nil means just now.
  public var age: Duration?
  /// The device's address, where the phone gives it. It tells apart devices with one identity.
  public var mac: MACAddress?

  /// Makes a reading.
  public init(id: BeaconID, rssi: Int? = nil) {
    self.id = id
    self.rssi = rssi
  }

  /// Makes a reading of a moment ago.
  public init(id: BeaconID, rssi: Int?, age: Duration, mac: MACAddress? = nil) {
    (self.id, self.rssi, self.age, self.mac) = (id, rssi, age, mac)
  }
}

extension HeardBeacon {
  /// Nil for an entry of `bluetoothBeacons` that is not an iBeacon.
  package init?(entry: JSONNode) {
    guard let id = try? Geosubmit.identity(of: entry)?.get() else { return nil }
    self.init(id: id, rssi: Geosubmit.signalStrength(of: entry))
    age = entry["age"]?.quantity.map { .milliseconds(Int(min(max($0, 0), 1e12).rounded())) }
    mac = entry["macAddress"]?.string.flatMap(MACAddress.init)
  }

  fileprivate var ageInMilliseconds: Int? {
    age.map { Int(min(max($0 / .milliseconds(1), 0), 1e12).rounded()) }
  }
}

extension [HeardBeacon] {
  /// The readings that can place a phone, given what is known of each beacon. Servers and offline
  /// copies both go through this. Their ages count back from `now`, in milliseconds.
  package func phoneReadings(at now: Int = 0, of beacon: (BeaconID) -> (some Filterable)?)
    -> [PhoneReading]
  {
    Dictionary(grouping: self, by: \.id).flatMap { id, readings -> [PhoneReading] in
      guard let beacon = beacon(id), beacon.status != .retired, beacon[.mobile] == nil else {
        return []
      }
      let (identity, flags) = (id.bytes, beacon.flags)
      let isShared = flags.contains(.shared)
      let landmark = (isShared || flags.contains(.misplaced) ? nil : beacon.coordinate).map {
        Heard(
          longitude: $0.longitude, latitude: $0.latitude, accuracy: beacon[.accuracy]?.number,
          rssi: nil, storey: Storey(venue: beacon[.venue]?.text, floor: beacon[.floor]?.text))
      }
      return readings.map {
        PhoneReading(
          Transmitter(identity: identity, mac: $0.mac?.bits), rssi: $0.rssi,
          milliseconds: now + PhoneReading.milliseconds(age: $0.ageInMilliseconds),
          isShared: isShared,
          landmark: landmark)
      }
    }
  }
}

/// The body of `POST /v1/geolocate`.
package struct GeolocateRequest: Encodable, Sendable {
  package enum CodingKeys: String, CodingKey { case bluetoothBeacons }

  private struct Entry: Encodable {
    let beaconType = 533
    let id1: String, id2: String, id3: String
    let signalStrength: Int?, age: Int?, macAddress: MACAddress?
  }

  private let bluetoothBeacons: [Entry]

  package init(_ heard: [HeardBeacon]) {
    bluetoothBeacons = heard.map {
      Entry(
        id1: $0.id.uuid.lowercased, id2: "\($0.id.major)", id3: "\($0.id.minor)",
        signalStrength: $0.rssi, age: $0.ageInMilliseconds, macAddress: $0.mac)
    }
  }
}

/// Where a phone is.
public struct Location: Hashable, Sendable {
  /// The position.
  public let coordinate: Coordinate
  /// The radius that should hold the true position 95 times in 100, in metres.
  public let accuracy: Double
  /// The venue, where the survey or the beacons tell.
  public private(set) var venue: String?
  /// The floor, likewise.
  public private(set) var floor: String?
  /// The smallest zone of that floor that holds the position.
  public private(set) var zone: String?

  /// Makes a location for a preview or a test.
  public init(
    coordinate: Coordinate, accuracy: Double, venue: String? = nil, floor: String? = nil,
    zone: String? = nil
  ) {
    (self.coordinate, self.accuracy) = (coordinate, accuracy)
    (self.venue, self.floor, self.zone) = (venue, floor, zone)
  }

  package init(_ fix: Fix, zone zoneAt: (Coordinate, FloorPath) -> String?) throws {
    let coordinate = try Coordinate(longitude: fix.longitude, latitude: fix.latitude)
    self.init(coordinate: coordinate, accuracy: fix.accuracy)
    (venue, floor) = (fix.storey.venue, fix.storey.floor)
    if let venue, let floor { zone = zoneAt(coordinate, FloorPath(venue: venue, floor: floor)) }
  }
}

extension Location: Codable {
  private struct Wire: Codable {
    struct Point: Codable { let lat: Double, lng: Double }
    let location: Point
    let accuracy: Double
    let venue: String?, floor: String?, zone: String?
  }

  /// Decodes Ichnaea's reply.
  public init(from decoder: any Decoder) throws {
    let wire = try Wire(from: decoder)
    coordinate = try Coordinate(longitude: wire.location.lng, latitude: wire.location.lat)
    (accuracy, venue, floor, zone) = (wire.accuracy, wire.venue, wire.floor, wire.zone)
  }

  /// Encodes Ichnaea's reply.
  public func encode(to encoder: any Encoder) throws {
    let point = Wire.Point(lat: coordinate.latitude, lng: coordinate.longitude)
    try Wire(location: point, accuracy: accuracy, venue: venue, floor: floor, zone: zone).encode(
      to: encoder)
  }
}

/// An error in Ichnaea's form.
package struct IchnaeaError: Codable, Sendable {
  package struct Cause: Codable, Sendable {
    package let domain: String, reason: String, message: String
  }

  package struct Summary: Codable, Sendable {
    package let errors: [Cause]
    package let code: Int
    package let message: String
  }

  package let error: Summary

  package init(_ failure: APIError) {
    let (domain, reason) =
      switch failure.status {
      case 401, 403: ("usageLimits", "keyInvalid")
      case 404: ("geolocation", "notFound")
      case 429: ("usageLimits", "dailyLimitExceeded")
      case 500...: ("global", "serviceUnavailable")
      default: ("global", "parseError")
      }
    let cause = Cause(domain: domain, reason: reason, message: failure.reason)
    error = Summary(errors: [cause], code: failure.status, message: failure.reason)
  }
}
