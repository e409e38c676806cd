import BeaconContract
import RestMapping

extension EventPage: Described {
  private static let details = Schema.object([
    "beacon?": .beaconID, "gateway?": .string, "name?": .string, "venue?": .string,
    "floor?": .string, "zone?": .string, "problem?": .string.noting("What has begun or ended"),
    "battery?": .integer, "voltage?": .number, "last_seen?": .time,
  ])
  private static let event = Schema.object([
    "id": .string, "type": .eventType, "timestamp": .time, "data": details,
  ]).named("Event")

  static let schema = Schema.object([
    "events": .array(event), "since": .string.noting("The next request's `since`"),
    "missed": .boolean.noting("Events expired before this page could list them"),
    "next?": .string.noting("The URL path of the following page"),
  ])
}

extension HookList: Described {
  private static let hook = Schema.object([
    "id": .integer, "url": .string, "events": .array(.eventType), "format": .hookFormat,
    "created_at": .time, "delivered_at?": .time, "waiting": .count.noting("Events yet to deliver"),
    "dropped": .count.noting("Events that expired undelivered"),
    "failing": .count.noting("Failed attempts since the last delivery"),
    "failures": .array(.object(["at": .time, "event": .string, "reason": .string])),
    "disabled": .boolean.noting("The receiver has answered 410"),
  ]).named("Hook")

  static let schema = Schema.object(["hooks": .array(hook)])
}

extension HookRequest: Described {
  static let schema = Schema.object([
    "url": .string.noting("An HTTP or HTTPS address"),
    "events?": .array(.eventType).noting("All but those of zones, if absent"),
    "format?": .hookFormat,
  ])
}

extension IssuedHook: Described {
  static let schema = Schema.object([
    "id": .integer, "secret": .string.noting("For a Standard Webhooks library"),
  ])
}

extension Schema {
  fileprivate static let eventType = string.noting(
    "Such as \(RegistryEvent.Kind.known.map(\.rawValue).joined(separator: ", "))")
  fileprivate static let hookFormat = choice(Hook.Format.known.map(\.rawValue))
    .noting("`text` posts one sentence, for a chat room")
}
