import BeaconContract
import RestMapping

/// The values and records that the registry's own routes share.
extension Schema {
  private static let uuidPattern = "[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}"

  static let uuid = matching(uuidPattern).with("example", "b9407f30-f5f8-466e-aff9-25556b57fe6d")
  static let beaconID = matching(uuidPattern + ":[0-9]{1,5}:[0-9]{1,5}").noting("uuid:major:minor")
    .with("example", "b9407f30-f5f8-466e-aff9-25556b57fe6d:41264:258").named("BeaconID")
  static let count = integer(0...Int.max)
  static let longitude = number(-180...180)
  static let latitude = number(-90...90)
  static let position = array(number, count: 2...2).noting("Longitude, latitude").named("Position")
  static let box = array(number, count: 4...4).noting("West, south, east, north").named("Box")
  static let point = object(pointMembers).named("Point")
  static let role = choice(Role.allCases.map(\.rawValue)).named("Role")
  static let ok = object(["ok": boolean]).named("OK")

  private static let pointMembers: KeyValuePairs = [
    "type": choice(["Point"]), "coordinates": position,
  ]
  private static let part = integer(0...65_535)
  private static let percent = integer(0...100)
  private static let volts = number(0...Limits.volts)
  private static let meters = number.noting("Metres from the venue's origin, in place of degrees")
  private static let label = string.with("maxLength", JSONValue(Limits.labelBytes))

  static func batch(of item: Schema) -> Schema { array(item, count: 0...Limits.batchItems) }

  static let beacon = object([
    "id": beaconID, "bbox?": box, "geometry": object(pointMembers).orNull,
    "value": object(
      members: [("uuid", uuid), ("major", part), ("minor", part)]
        + BeaconField.all.map {
          ($0.name + ($0.isInEveryRow ? "" : "?"), Schema($0.kind).noting($0.summary))
        }),
    "distance?": number.noting("Metres from the point asked about"),
  ]).named("Beacon")

  static let sighting = object(sightingMembers)
    .with("anyOf", [["required": ["uuid", "major", "minor"]], ["required": ["advertisement"]]])
    .named("Sighting")

  static let placedSighting = object(sightingMembers)
    .with("required", ["uuid", "major", "minor", "latitude", "longitude"]).named("PlacedSighting")

  private static let sightingMembers: KeyValuePairs<String, Schema> = [
    "uuid?": uuid, "major?": part, "minor?": part,
    "advertisement?": string.noting("An iBeacon or AltBeacon frame in hex"),
    "latitude?": latitude, "longitude?": longitude, "x?": meters, "y?": meters,
    "gateway?": gatewayID.noting("The gateway that heard it, in place of a position"),
    "venue?": label.noting("With a floor, makes the sighting part of a survey"),
    "floor?": anyOf(label, number),
    "accuracy?": number.with("minimum", 0).noting("Of the fix, in metres"),
    "rssi?": number.with("minimum", -200).noting("dBm; 0 and above mean unknown"),
    "tx_power?": number(-128...127).noting("dBm at 1 m"),
    "observed_at?": time.noting("The time of receipt, if absent"),
    "mac?": matching("[0-9a-fA-F]{2}([-:. ]?[0-9a-fA-F]{2}){5}"), "battery?": percent,
    "voltage?": volts, "name?": label.noting("Names a beacon that has no name"),
    "untimed?": boolean.noting("The time is a guess: know a repeat by the other fields alone"),
  ]

  private static let record: [Member] =
    [
      ("id?", beaconID), ("uuid?", uuid), ("major?", part), ("minor?", part),
      ("latitude?", latitude.orNull), ("longitude?", longitude.orNull), ("x?", meters.orNull),
      ("y?", meters.orNull),
    ]
    + BeaconField.owners.map { field in
      let schema = (field.isText ? label : Schema(field.kind)).orNull
      return (
        field.name + "?",
        (field.kind == .label ? anyOf(schema, number) : schema).noting(field.summary)
      )
    }

  private init(_ kind: BeaconField.Kind) {
    self =
      switch kind {
      case .text, .label: .string
      case .choice(let names): .choice(names)
      case .integer(let range): .integer(range)
      case .number: .number
      case .time: .time
      case .boolean: .boolean
      case .point: .position
      case .flags: .array(.string)
      case .object: .anyObject
      }
  }

  static let edit = object(members: record).refusingOthers
    .noting("Null clears a field. An identity here must be the path's.").named("BeaconEdit")

  private static let observed = object([
    "estimate?": position, "accuracy?": number(0...1e7), "sightings?": count, "first_seen?": time,
    "last_seen?": time, "battery?": percent, "voltage?": volts, "flags?": array(string),
  ]).noting("What another registry observed; taken only for a beacon never heard here")

  private static let stamp = matching("s[0-9a-f]{30}")
    .noting("From an exported row, which is then refused if the beacon has been edited since")

  static let registration = object(
    members: record + [("observed?", observed), ("export_stamp?", stamp)]
  ).refusingOthers
    .with("anyOf", [["required": ["uuid", "major", "minor"]], ["required": ["id"]]])
    .named("Registration")

  static let error = object([
    "error": string.noting("The kind, on which programs may branch"), "reason": string,
  ]).named("Error")
}
