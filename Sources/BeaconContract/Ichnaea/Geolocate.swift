import Foundation

/// A beacon that a phone hears now.
public struct HeardBeacon: Hashable, Sendable {
  /// The beacon.
  public var id: BeaconID
  /// The signal strength in dBm. Zero and above mean unknown.
  public var rssi: Int?

  /// Makes a reading.
  public init(id: BeaconID, rssi: Int? = nil) {
    self.id = id
    self.rssi = rssi
  }
}

/// The body of `POST /v1/geolocate`.
package struct GeolocateRequest: Encodable, Sendable {
  package enum CodingKeys: String, CodingKey { case bluetoothBeacons }

  private struct Entry: Encodable {
    let beaconType = 533
    let id1: String, id2: String, id3: String
    let signalStrength: Int?
  }

  private let bluetoothBeacons: [Entry]

  package init(_ heard: [HeardBeacon]) {
    bluetoothBeacons = heard.map {
      Entry(
        id1: $0.id.uuid.lowercased, id2: "\($0.id.major)", id3: "\($0.id.minor)",
        signalStrength: $0.rssi)
    }
  }
}

/// Where a phone is.
public struct Location: Hashable, Sendable {
  /// The position.
  public let coordinate: Coordinate
  /// The radius that should hold the true position 95 times in 100, in metres.
  public let accuracy: Double

  package init(coordinate: Coordinate, accuracy: Double) {
    self.coordinate = coordinate
    self.accuracy = accuracy
  }
}

extension Location: Codable {
  private struct Wire: Codable {
    struct Point: Codable { let lat: Double, lng: Double }
    let location: Point
    let accuracy: Double
  }

  /// Decodes Ichnaea's reply.
  public init(from decoder: any Decoder) throws {
    let wire = try Wire(from: decoder)
    coordinate = try Coordinate(longitude: wire.location.lng, latitude: wire.location.lat)
    accuracy = wire.accuracy
  }

  /// Encodes Ichnaea's reply.
  public func encode(to encoder: any Encoder) throws {
    let point = Wire.Point(lat: coordinate.latitude, lng: coordinate.longitude)
    try Wire(location: point, accuracy: accuracy).encode(to: encoder)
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
