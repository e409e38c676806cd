import BeaconContract
import RestMapping

/// A model that is the body or the reply of a route.
protocol Described {
  static var schema: Schema { get }
}

extension Beacon: Described { static let schema = Schema.beacon }
extension BeaconEdit: Described { static let schema = Schema.edit }
extension Done: Described { static let schema = Schema.ok }
extension Count: Described { static let schema = Schema.object(["count": .count]).named("Count") }

extension SightingBatch: Described {
  static let schema = Schema.object(["sightings": .batch(of: .sighting)])
}

extension BeaconBatch: Described {
  static let schema = Schema.object([
    "beacons": .batch(of: .registration),
    "keep_existing?": .boolean.noting("Leave alone what an owner has written or deleted"),
  ])
}

extension LookupBatch: Described {
  static let schema = Schema.object(["ids": .batch(of: .beaconID)])
}

extension Receipt: Described {
  static let schema = Schema.object([
    "accepted": .count, "duplicates": .count,
    "rejected": .array(.object(["index": .count, "reason": .string])), "update_seq": .count,
  ]).named("Receipt")
}

extension BeaconPage: Described {
  static let schema = Schema.object([
    "update_seq": .count, "rows": .array(.beacon), "next?": .next,
  ]).named("BeaconPage")
}

extension SightingPage: Described {
  static let schema = Schema.object([
    "sightings": .array(.placedSighting),
    "unplaced?": .array(.sighting).noting("Those by gateways that had no position"), "next?": .next,
  ]).named("SightingPage")
}

extension Changes: Described {
  static let schema = Schema.object([
    "update_seq": .count.noting("The next request's `since`"),
    "epoch": .string.noting("The next request's `epoch`"),
    "reset": .boolean.noting("The database was replaced: discard what you hold"),
    "more": .boolean.noting("More changes are ready"), "rows": .array(.beacon),
    "removed": .array(.beaconID).noting("Deleted, retired, or gone from the box or the venue"),
  ]).named("Changes")
}

extension Regions: Described {
  static let schema = Schema.object([
    "regions": .array(.object(["uuid": .uuid, "distance": .number, "beacons": .count])),
    "more": .boolean,
  ]).named("Regions")
}

extension Clusters: Described {
  static let schema = Schema.object([
    "update_seq": .count, "count": .count,
    "clusters": .array(
      .object([
        "count": .count, "needs_visit?": .count.noting("With `silent_since`"), "center": .position,
        "bbox": .box, "row?": .beacon,
      ])),
  ]).named("Clusters")
}

extension Facets: Described {
  static let schema = Schema.object([
    "update_seq": .count,
    "floors": .array(.object(["venue?": .string, "floor": .string, "beacons": .count])),
    "properties": .array(.object(["name": .string, "beacons": .count])),
    "more": .boolean.noting("Others were left out"),
  ]).named("Facets")
}

extension KeyRequest: Described {
  static let schema = Schema.object([
    "name": .string.with("minLength", 1), "role": .role,
    "edits?": .array(.string).noting("The venues in which a `submit` key may edit"),
    "known_only?": .boolean.noting("Reject sightings of unregistered beacons"),
    "expires_at?": .time,
  ])
}

extension IssuedKey: Described {
  static let schema = Schema.object([
    "id": .integer, "key": .string, "name": .string, "role": .role,
  ])
  .named("IssuedKey")
}

extension KeyList: Described {
  private static let key = Schema.object([
    "id": .integer, "name": .string, "role": .role, "created_at": .time, "revoked_at?": .time,
    "edits": .array(.string), "known_only": .boolean, "expires_at?": .time,
    "last_used_at?": .time.noting("To within a minute"),
  ]).named("Key")

  static let schema = Schema.object(["keys": .array(key)])
}

extension KeyRevoked: Described {
  static let schema = Schema.object(["ok": .boolean, "erased": .count])
}

extension Schema {
  fileprivate static let next = string.noting("The URL path of the following page")
}
