import BeaconContract
import RestMapping

extension Details {
  static let ichnaea: [(APIOperation, Details)] = [
    (API.geosubmit.operation, Details(from: .geosubmit, to: .anyObject)),
    (API.geolocate.operation, Details(from: .geolocate, to: .location, statuses: [404])),
  ]
}

extension Schema {
  private static let age = number.noting("Milliseconds before `timestamp`, or before the request")

  private static let heard = object([
    "id1?": uuid, "id2?": matching("[0-9]{1,5}").noting("Major"),
    "id3?": matching("[0-9]{1,5}").noting("Minor"), "signalStrength?": number, "age?": age,
    "macAddress?": string, "name?": string, "uuid?": uuid, "major?": integer, "minor?": integer,
  ]).noting("An entry without `id1` to `id3`, or `uuid`, `major` and `minor`, is passed over")
    .named("BluetoothBeacon")

  private static let report = object([
    "timestamp?": number.noting("Unix milliseconds"),
    "position?": object([
      "latitude?": latitude, "longitude?": longitude, "accuracy?": number, "speed?": number,
      "age?": age,
    ]).orNull, "bluetoothBeacons?": array(heard).orNull,
  ])

  fileprivate static let geosubmit = object([Geosubmit.listField: batch(of: report)])
  fileprivate static let geolocate = object(["bluetoothBeacons?": batch(of: heard).orNull])
  fileprivate static let location = object([
    "location": object(["lat": latitude, "lng": longitude]), "accuracy": number.noting("Metres"),
    "venue?": string, "floor?": string, "zone?": string,
  ]).named("Location")

  static let ichnaeaError = object([
    "error": object([
      "errors": array(object(["domain": string, "reason": string, "message": string])),
      "code": integer, "message": string,
    ])
  ]).named("IchnaeaError")
}
