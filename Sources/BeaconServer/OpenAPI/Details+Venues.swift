import BeaconContract
import RestMapping

extension Details {
  static let venues: [(APIOperation, Details)] = [
    (API.Venues.list.operation, Details(statuses: [304])),
    (API.Venues.venue.operation, Details(statuses: [304])),
    (API.Venues.plan.operation, Details(reply: plan, statuses: [304])),
    (API.Venues.savePlan.operation, Details(body: plan)),
    (API.Venues.zones.operation, Details(reply: zones, statuses: [304])),
    (API.Venues.saveZones.operation, Details(body: zones, statuses: [412], isGuarded: true)),
  ]

  private static let plan = Content(
    schema: .bytes, mediaTypes: ["image/png", "image/jpeg", "image/svg+xml"])

  private static let zone = Schema.object([
    "type?": .choice(["Feature"]), "properties": .object(["name": .string]).allowingOthers,
    "geometry": .object([
      "type": .choice(["Polygon", "MultiPolygon"]), "coordinates": .array(.any),
    ]),
  ])
  private static let zones = Content(
    schema: .object(["type?": .choice(["FeatureCollection"]), "features": .array(zone)]).named(
      "Zones"),
    mediaTypes: [Feature.mediaType, "application/json"])
}

extension Venue: Described {
  static let schema = Schema.object([
    "id": .string, "name": .string, "origin?": .origin, "floors": .array(Floor.schema),
  ]).named("Venue")
}

extension VenueList: Described {
  static let schema = Schema.object(["venues": .array(Venue.schema)])
}

extension VenueEdit: Described {
  static let schema = Schema.object(["name?": .string, "origin?": .origin.orNull])
    .noting("What is left out is kept")
}

extension Venue.Floor: Described {
  static let schema = Schema.object([
    "floor": .string, "ordinal": .integer, "corners?": .corners,
    "provisional?": .boolean.noting("The corners give only a scale so far"),
    "plan?": .object(["type": .string, "width": .number, "height": .number, "tag": .string]),
    "zones": .count,
  ]).named("Floor")
}

extension FloorEdit: Described {
  static let schema = Schema.object([
    "ordinal?": .integer(-1_000...1_000).noting("The ground floor's is 0"), "corners?": .corners,
    "anchors?": .array(
      .object(["pixel": .array(.number, count: 2...2), "position": .position]), count: 2...2),
    "meters_per_pixel?": .number,
  ]).noting("What is left out is kept. Give at most one of the last three")
}

extension Schema {
  fileprivate static let origin = object([
    "latitude": latitude, "longitude": longitude,
    "rotation?": number(-360...360).noting("Degrees by which y is turned clockwise from north"),
  ])
  fileprivate static let corners = array(position, count: 4...4)
    .noting("Of the plan, clockwise from its top left")
}
