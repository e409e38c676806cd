import BeaconClient
import Foundation

extension Sighting: Record {
  static let listName = "sightings"
  static let columns: [Table.Column] = [
    "TIME", .number("LATITUDE"), .number("LONGITUDE"), .number("ACCURACY"), .number("RSSI"),
    .number("TX POWER"), "MAC", .number("BATTERY"), "NAME", "GATEWAY",
  ]
  static let fieldNames = [
    "uuid", "major", "minor", "latitude", "longitude", "accuracy", "rssi", "tx_power",
    "observed_at", "mac", "battery", "name", "untimed", "voltage", "venue", "floor", "gateway",
  ]

  var cells: [String?] {
    [
      observedAt?.asTime, position?.latitude.asDegrees, position?.longitude.asDegrees,
      accuracy?.asDistance, rssi?.description, txPower?.description, mac?.description,
      battery.map { "\($0)%" } ?? voltage.map { "\($0) V" }, name, gateway,
    ]
  }

  var fields: [JSONValue?] {
    beacon.asFields + [
      position?.latitude.asField, position?.longitude.asField, accuracy?.asField, rssi?.asField,
      txPower?.asField, observedAt.map(ISO8601.string)?.asField, mac?.description.asField,
      battery?.asField, name?.asField, isUntimed ? true : nil, voltage?.asField, venue?.asField,
      floor?.asField, gateway?.asField,
    ]
  }

  var position: Coordinate? { hasPosition ? coordinate : nil }
}
