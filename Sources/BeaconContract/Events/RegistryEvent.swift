public import Foundation
import RestMapping
package import RestRouting

/// Something that has happened to a beacon, a gateway or a tag.
public struct RegistryEvent: Hashable, Identifiable, Codable, Sendable {
  /// What happened. Not an enum, so that a later server can add kinds.
  public struct Kind: RawRepresentable, Hashable, Codable, Sendable {
    /// The name on the wire.
    public let rawValue: String

    /// Makes a kind from its name on the wire.
    public init(rawValue: String) {
      self.rawValue = rawValue
    }

    /// A beacon's battery has become low.
    public static let lowBattery = Kind(rawValue: "beacon.low_battery")
    /// An active beacon has gone unheard for long.
    public static let silent = Kind(rawValue: "beacon.silent")
    /// A beacon is heard somewhere else than it used to be.
    public static let moved = Kind(rawValue: "beacon.moved")
    /// A beacon is heard far from where it was surveyed.
    public static let misplaced = Kind(rawValue: "beacon.misplaced")
    /// Several devices broadcast a beacon's identity.
    public static let shared = Kind(rawValue: "beacon.shared")
    /// One of those problems has ended.
    public static let recovered = Kind(rawValue: "beacon.recovered")
    /// A gateway has sent its last will, or has gone unheard for long.
    public static let gatewayOffline = Kind(rawValue: "gateway.offline")
    /// A gateway is heard from, for the first time or again.
    public static let gatewayOnline = Kind(rawValue: "gateway.online")
    /// A tag has begun a stay in a zone.
    public static let zoneEntered = Kind(rawValue: "zone.entered")
    /// A tag that was in a zone has been heard outside it.
    public static let zoneLeft = Kind(rawValue: "zone.left")

    package static let problems: [Kind] = [.lowBattery, .silent, .moved, .misplaced, .shared]
    /// All but those that follow a tag.
    package static let alerts = problems + [.recovered, .gatewayOffline, .gatewayOnline]
    package static let known = alerts + [.zoneEntered, .zoneLeft]

    /// Such as `low_battery`.
    package var problem: String { String(rawValue.drop { $0 != "." }.dropFirst()) }

    /// The kinds that names such as `beacon.silent` and `zone.*` stand for, each once.
    package static func named(_ names: [String]) throws(InvalidValue) -> [Kind] {
      var kinds: Set<Kind> = []
      for name in names {
        let matches = known.filter {
          $0.rawValue == name || name.hasSuffix(".*") && $0.rawValue.hasPrefix(name.dropLast())
        }
        guard !matches.isEmpty else {
          let choices = known.map(\.rawValue).joined(separator: ", ")
          throw InvalidValue("\(name.quoted) is not a type of event; those are \(choices)")
        }
        kinds.formUnion(matches)
      }
      return known.filter(kinds.contains)
    }
  }

  /// Whom an event concerns, as they were then.
  public struct Details: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case beacon, gateway, name, venue, floor, zone, problem, battery, voltage
      case lastSeen = "last_seen"
    }

    /// The beacon or tag.
    public package(set) var beacon: BeaconID?
    /// The id of the gateway.
    public package(set) var gateway: String?
    /// Its name for people.
    public package(set) var name: String?
    /// The id of its venue. Of a tag, only a zone's events say where it is.
    public package(set) var venue: String?
    /// Its floor.
    public package(set) var floor: String?
    /// The name of its zone.
    public package(set) var zone: String?
    /// The problem that has begun or ended, such as `low_battery`.
    public package(set) var problem: String?
    /// The last battery level reported, in percent.
    public package(set) var battery: Int?
    /// The last battery voltage reported, in volts.
    public package(set) var voltage: Double?
    /// When it was last heard.
    public package(set) var lastSeen: Date?

    package init() {}
  }

  /// The same in every delivery. Pass it as `since` to read what came after it.
  public let id: String
  /// What happened.
  public let type: Kind
  /// When the registry noticed; for a zone, when the tag was first or last heard in it.
  public let timestamp: Date
  /// Whom it concerns.
  public let data: Details

  package init(id: String, type: Kind, timestamp: Date, data: Details) {
    (self.id, self.type, self.timestamp, self.data) = (id, type, timestamp, data)
  }
}

/// One page of events, oldest first.
public struct EventPage: Hashable, Codable, Sendable {
  /// What has happened.
  public let events: [RegistryEvent]
  /// Pass this to the next call.
  public let since: String
  /// Whether events expired before this page could list them.
  public let missed: Bool
  /// The URL path of the following page, if more events are ready.
  public package(set) var next: String?

  package init(events: [RegistryEvent], since: String, missed: Bool) {
    (self.events, self.since, self.missed) = (events, since, missed)
  }
}

/// `GET /v1/events`.
package struct EventsQuery: EndpointInput, Hashable {
  private static let since = Parameter(
    "since", .text, "An event's id, a reply's `since`, or `now`; 0 by default")
  private static let type = Parameter(
    "type", .text, "Only these types, between commas; `zone.*` stands for both of a zone's")
  private static let wait = Parameter(
    "wait", .integer(0...Limits.waitSeconds), "Seconds to wait when nothing has happened")
  package static let parameters: [Parameter] = [since, type, .limit, wait]

  /// Nil asks for events from now on.
  package var since: Int?
  /// Empty for all.
  package var kinds: [RegistryEvent.Kind]
  package var limit: Int?
  package var waitSeconds: Int?

  package init(
    since: Int?, kinds: [RegistryEvent.Kind] = [], limit: Int? = nil, waitSeconds: Int? = nil
  ) {
    (self.since, self.kinds, self.limit, self.waitSeconds) = (since, kinds, limit, waitSeconds)
  }

  package init(pathValues: [String], query: Query) throws {
    let kinds = try query.value(Self.type) {
      try RegistryEvent.Kind.named($0.components(separatedBy: ","))
    }
    try self.init(
      since: query.sequenceNumber(), kinds: kinds ?? [], limit: query.integer(.limit),
      waitSeconds: query.integer(Self.wait))
  }

  package var query: Query {
    var query: Query = [:]
    query[Self.since] = since?.description ?? "now"
    query[Self.type] = kinds.isEmpty ? nil : kinds.map(\.rawValue).joined(separator: ",")
    query[.limit] = limit?.description
    query[Self.wait] = waitSeconds?.description
    return query
  }
}
