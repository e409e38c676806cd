import Arguments
import BeaconClient

struct VenuesCommand: CommandGroup {
  static let name = "venues"
  static let summary = "List, make, change and delete venues: buildings and sites."
  static let details = "A venue has floors, and each floor may have a plan, zones and a survey."
  static let examples = ["beacon venues", "beacon venues save museum --name \"Science museum\""]
  static let subcommands: [any Command.Type] = [List.self, Show.self, Save.self, Delete.self]
  static let defaultSubcommand: (any Command.Type)? = List.self

  struct List: ServerCommand {
    static let name = "list"
    static let summary = "List the venues."
    static let examples = ["beacon venues list --format json"]

    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let venues = try await client.venues()
      try output.print(VenueList(venues: venues)) {
        if venues.isEmpty { Output.error.note("No venue has been made with 'beacon venues save'.") }
        try Table.print(
          ["ID", "NAME", "ORIGIN", "FLOORS"],
          venues.map {
            [$0.id, $0.name, $0.origin?.asText, $0.floors.map(\.name).joined(separator: ", ")]
          })
      }
    }
  }

  struct Show: ServerCommand {
    static let name = "show"
    static let summary = "Show a venue and its floors."
    static let examples = ["beacon venues show museum"]

    @Argument("VENUE", Venue.help) var id: String
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let venue = try await client.venue(id)
      let beacons = try await client.count(BeaconFilter(in: id))
      try output.print(venue) {
        try Table.printFields([
          ("Name", venue.name), ("ID", venue.id), ("Origin", venue.origin?.asText ?? "none"),
          ("Beacons", "\(beacons)"),
        ])
        if !venue.floors.isEmpty { try Output.standard.print() }
        try venue.printFloors()
      }
    }
  }

  struct Save: ServerCommand {
    static let name = "save"
    static let summary = "Make a venue, or change some of it and keep the rest."
    static let details = """
      Only positions in metres need an origin. Changing it carries along the beacons and sightings \
      that were given in metres.
      """
    static let examples = [
      "beacon venues save museum --name \"Science museum\"",
      "beacon venues save museum --lat 48.1313 --lon 11.549 --rotation 12",
    ]

    @Argument("VENUE", "A short id for it, such as museum.") var id: String
    @Option("name", "What to call it.") var title: String?
    @Option("lat", "The latitude of its origin, where x and y are 0.", value: "DEGREES")
    var latitude: Double?
    @Option("lon", "The longitude of its origin.", value: "DEGREES") var longitude: Double?
    @Option("rotation", "How far its y axis is turned clockwise from north.", value: "DEGREES")
    var rotation: Double?
    @Flag("clear-origin", "Remove the origin. Nothing moves.") var isClearingOrigin: Bool
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let old = try await client.venues().first { $0.id == id }
      let edit = try VenueEdit(name: title, origin: origin(replacing: old?.origin))
      let venue = try await client.saveVenue(id, edit)
      try output.print(venue) {
        try Output.standard.print("\(old == nil ? "Made" : "Saved") venue \(id).".terminalSafe)
      }
    }

    private func origin(replacing old: Venue.Origin?) throws -> BeaconEdit.Change<Venue.Origin> {
      guard latitude != nil || longitude != nil || rotation != nil else {
        return isClearingOrigin ? .clear : .keep
      }
      guard !isClearingOrigin else { throw UsageError("cannot both set and clear the origin") }
      return try checkingUsage {
        let given = try Coordinate(optionalLongitude: longitude, latitude: latitude)
        guard let place = given ?? old?.coordinate else {
          throw UsageError("--rotation needs an origin: give --lat and --lon")
        }
        return try .set(Venue.Origin(place, rotation: rotation ?? old?.rotation ?? 0))
      }
    }
  }

  struct Delete: ServerCommand {
    static let name = "delete"
    static let summary = "Delete a venue with its floors, plans, zones and survey."
    static let details = "On a terminal it asks first. Its beacons stay, with their positions."
    static let examples = ["beacon venues delete museum"]

    @Argument("VENUE", Venue.help) var id: String
    var confirmation = ConfirmationOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let loss = "venue \(id) and its \(try await client.venue(id).floors.count.counting("floor"))"
      try confirmation.confirm(deleting: loss)
      try await client.deleteVenue(id)
      try Output.standard.print("Deleted \(loss).".terminalSafe)
    }
  }
}

struct FloorsCommand: CommandGroup {
  static let name = "floors"
  static let summary = "List, make, reorder and delete the floors of a venue."
  static let details = "'beacon plan' gives a floor its picture, and 'beacon zones' its rooms."
  static let examples = ["beacon floors list museum", "beacon floors save museum B1 --ordinal -1"]
  static let subcommands: [any Command.Type] = [List.self, Show.self, Save.self, Delete.self]

  struct List: ServerCommand {
    static let name = "list"
    static let summary = "List a venue's floors, from the lowest up."
    static let examples = ["beacon floors list museum"]

    @Argument("VENUE", Venue.help) var id: String
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let venue = try await client.venue(id)
      try output.print(["floors": venue.floors]) {
        if venue.floors.isEmpty {
          Output.error.note("It has no floor yet; 'beacon plan' adds one.")
        }
        try venue.printFloors()
      }
    }
  }

  struct Show: ServerCommand {
    static let name = "show"
    static let summary = "Show a floor, and where its plan lies."
    static let examples = ["beacon floors show museum 0"]

    var target = FloorArguments()
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let floor = try await client.venue(target.venue).knownFloor(target.floor)
      let beacons = try await client.count(BeaconFilter(in: target.venue, on: target.floor))
      let corners = zip(
        ["Top left", "Top right", "Bottom right", "Bottom left"], floor.corners ?? [])
      let fields: [(String, String?)] = [
        ("Floor", floor.name), ("Ordinal", "\(floor.ordinal)"), ("Plan", floor.plan?.asText),
        ("Covers", floor.extent), ("Note", floor.note), ("Zones", "\(floor.zoneCount)"),
        ("Beacons", "\(beacons)"),
      ]
      try output.print(floor) { try Table.printFields(fields + corners.map { ($0, $1.asText) }) }
    }
  }

  struct Save: ServerCommand {
    static let name = "save"
    static let summary = "Make a floor, or change its place among the floors."
    static let examples = ["beacon floors save museum Mezzanine --ordinal 1"]

    var target = FloorArguments()
    var order = OrdinalOptions()
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let isNew = try await client.venue(target.venue).floor(target.floor) == nil
      if isNew { try order.check(forNew: target.floor) }
      let edit = FloorEdit(ordinal: order.ordinal)
      let floor = try await client.saveFloor(target.floor, of: target.venue, edit)
      try output.print(floor) {
        try Output.standard.print("\(isNew ? "Made" : "Saved") \(target).")
      }
    }
  }

  struct Delete: ServerCommand {
    static let name = "delete"
    static let summary = "Delete a floor with its plan, zones and survey."
    static let details = "On a terminal it asks first. Its beacons stay, with their positions."
    static let examples = ["beacon floors delete museum 1"]

    var target = FloorArguments()
    var confirmation = ConfirmationOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let floor = try await client.venue(target.venue).knownFloor(target.floor)
      let loss = "\(target) and its \(floor.zoneCount.counting("zone"))"
      try confirmation.confirm(deleting: loss)
      try await client.deleteFloor(target.floor, of: target.venue)
      try Output.standard.print("Deleted \(loss).")
    }
  }
}

/// Which floor a command is about.
struct FloorArguments: OptionGroup, CustomStringConvertible {
  @Argument("VENUE", Venue.help) var venue: String
  @Argument("FLOOR", "The floor's name, as its beacons have it.") var floor: String

  var description: String { "floor \(floor) of \(venue)".terminalSafe }
}

struct OrdinalOptions: OptionGroup {
  @Option(
    "ordinal", "The floor's place: 0 on the ground, -1 below. A number for a name will do.",
    value: "N")
  var ordinal: Int?

  func check(forNew floor: String) throws {
    guard ordinal == nil, Int(floor) == nil else { return }
    throw UsageError("floor '\(floor)' is new, so give its --ordinal; the ground floor's is 0")
  }
}

extension BeaconFilter {
  fileprivate init(in venue: String, on floor: String? = nil) {
    self.init()
    values[.venue] = .text(venue)
    values[.floor] = floor.map(FieldValue.text)
  }
}
