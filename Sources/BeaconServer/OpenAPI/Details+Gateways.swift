import BeaconContract
import RestMapping

extension Details {
  static let gateways = [(API.Gateways.list.operation, Details(statuses: [304]))]
}

extension Gateway: Described {
  static let schema = Schema.object([
    "id": .gatewayID, "name?": .string, "latitude?": .latitude, "longitude?": .longitude,
    "x?": .number, "y?": .number, "venue?": .string, "floor?": .string, "last_seen?": .time,
    "online": .boolean.noting("False after its last will, or a long silence"),
  ]).named("Gateway")
}

extension GatewayList: Described {
  static let schema = Schema.object(["gateways": .array(Gateway.schema)])
}

extension GatewayEdit: Described {
  static let schema = Schema.object([
    "name?": .string.orNull, "latitude?": .latitude.orNull, "longitude?": .longitude.orNull,
    "x?": .number.orNull, "y?": .number.orNull, "venue?": .string.orNull,
    "floor?": .anyOf(.string.orNull, .number),
  ]).noting("Null clears a field. x and y are the venue's metres, in place of degrees")
    .named("GatewayEdit")
}

extension PresenceBatch: Described {
  private static let presence = Schema.object([
    "gateway": .gatewayID, "online": .boolean.noting("False for a last will"),
    "observed_at?": .time.noting("The time of receipt, if absent"),
  ])

  static let schema = Schema.object(["presence": .batch(of: presence)])
}

extension TrackPage: Described {
  private static let stay = Schema.object([
    "start": .time, "end": .time, "position": .position, "venue?": .string, "floor?": .string,
    "zone?": .string, "gateway?": .string,
  ]).named("Stay")

  static let schema = Schema.object([
    "stays": .array(stay), "next?": .string.noting("The URL path of the following page"),
  ])
}

extension ErasedTrack: Described {
  static let schema = Schema.object(["stays": .count, "sightings": .count])
}

extension Schema {
  static let gatewayID = string.noting("Its name in its topic, or its MAC address in any spelling")
}
