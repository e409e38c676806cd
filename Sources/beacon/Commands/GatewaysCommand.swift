import Arguments
import BeaconClient
import BeaconFiles
import Foundation

struct GatewaysCommand: CommandGroup {
  static let name = "gateways"
  static let summary = "List, place, import and export gateways."
  static let details = """
    A gateway's id is its name in its MQTT topic, or its MAC address in any spelling. One that \
    reports appears by itself, but what it hears places nothing until it has a position.
    """
  static let examples = ["beacon gateways", "beacon gateways set lobby --lat 45.25 --lon 21.01"]
  static let subcommands: [any Command.Type] = [
    List.self, Show.self, Save.self, Delete.self, Import.self, Export.self,
  ]
  static let defaultSubcommand: (any Command.Type)? = List.self

  struct List: ServerCommand {
    static let name = "list"
    static let summary = "List the gateways, and whether each is online."
    static let examples = ["beacon gateways list --format json"]

    @Option("format", "How to print them.", short: "f") var format = ListFormat.table
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let gateways = try await client.gateways()
      try RecordPrinter.print(gateways, as: format)
      guard format == .table else { return }
      let unplaced = gateways.count { $0.coordinate == nil }
      if gateways.isEmpty { Output.error.note("No gateway has reported, or been registered.") }
      if unplaced > 0 {
        Output.error.note(
          "\(unplaced.counting("gateway")) without a position: 'beacon gateways set' gives one.")
      }
    }
  }

  struct Show: ServerCommand {
    static let name = "show"
    static let summary = "Show one gateway."
    static let examples = ["beacon gateways show lobby"]

    @Argument("ID", "The gateway's id.") var id: String
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let gateway = try await client.gateway(checkedID(id))
      try output.print(gateway) { try RecordPrinter.print([gateway], as: .table) }
    }
  }

  struct Save: ServerCommand {
    static let name = "set"
    static let summary = "Register a gateway, or change what is given. Empty text clears a field."
    static let examples = ["beacon gateways set lobby --venue clinic --floor 1 --x 4 --y 12.5"]

    @Argument("ID", "The gateway's id.") var id: String
    @Option("name", "What to call it.") var gatewayName: String?
    var place = PlaceOptions()
    @Option("venue", "The id of its venue.") var venue: String?
    @Option("floor", "Its floor.") var floor: String?
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      func change(_ text: String?) -> BeaconEdit.Change<String> {
        text.map { $0.isEmpty ? .clear : .set($0) } ?? .keep
      }
      let id = try checkedID(id)
      let old = try await client.gatewayIfKnown(id)
      let (coordinate, point) = try await place.resolved(
        in: venue ?? old?.venue, on: floor ?? old?.floor, asking: client)
      let edit = GatewayEdit(
        name: change(gatewayName), coordinate: coordinate.map { .set($0) } ?? .keep, point: point,
        venue: change(venue), floor: change(floor))
      let gateway = try await client.save(edit, ofGateway: id, isKnown: old != nil)
      try output.print(gateway) { try RecordPrinter.print([gateway], as: .table) }
    }
  }

  struct Delete: ServerCommand {
    static let name = "delete"
    static let summary = "Delete a gateway's record. What it has heard remains."
    static let examples = ["beacon gateways delete lobby"]

    @Argument("ID", "The gateway's id.") var id: String
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      try await client.deleteGateway(checkedID(id))
      try Output.standard.print("Deleted gateway \(id.terminalSafe).")
    }
  }

  struct Import: ServerCommand {
    static let name = "import"
    static let summary = "Register or change the gateways in a CSV, GeoJSON or JSON file."
    static let details = """
      The columns are id (or mac), name, latitude and longitude or x and y, venue and floor. A \
      blank cell leaves its field as it is.
      """
    static let examples = ["beacon gateways import gateways.csv"]

    @Argument("FILE", "The file, or - for standard input.") var path: String
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let file: GatewayFile
      do {
        file = try GatewayFile(path == "-" ? .descriptor(STDIN_FILENO) : .path(path))
      } catch {
        throw CommandFailure("\(path): \(cause(of: error))")
      }
      if !file.unusedColumns.isEmpty {
        let names = file.unusedColumns.sorted().map(\.quoted).joined(separator: ", ")
        Output.error.note("A gateway has no field for \(names).")
      }
      let known = Set(try await client.gateways().map(\.id))
      var saved: [String: String] = [:]
      for entry in file.entries {
        do {
          let (id, edit) = try entry.record.get()
          if let first = saved[id] { throw InvalidValue("\(first) has gateway \(id.quoted) too") }
          try await client.save(edit, ofGateway: id, isKnown: known.contains(id))
          saved[id] = entry.place
        } catch let error as InvalidValue {
          Output.error.note("\(entry.place): \(error.reason)")
        } catch let error as APIError where error.status == 400 {
          Output.error.note("\(entry.place): \(error.reason)")
        }
      }
      let refused = file.entries.count - saved.count
      try Output.standard.print(
        "Imported \(saved.count.counting("gateway"))\(refused > 0 ? "; refused \(refused)" : "").")
      if refused > 0 { throw ExitStatus.partlyRefused }
    }
  }

  struct Export: ServerCommand {
    static let name = "export"
    static let summary = "Write all gateways as a file that 'gateways import' reads back."
    static let examples = ["beacon gateways export --output gateways.geojson"]

    @Option("output", "The file to write, instead of standard output.", value: "FILE", short: "o")
    var destination: String?
    @Option("format", "Without it, the file's extension decides, or else CSV.", short: "f")
    var format: BeaconWriter.Format?
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let format = try format ?? BeaconWriter.Format(byExtensionOf: destination)
      let gateways = try await client.gateways()
      try await Output.writing(to: destination) { output in
        var printer = RecordPrinter<Gateway>(ListFormat(rawValue: format.rawValue) ?? .csv)
        printer.output = output
        for gateway in gateways { try printer.add(gateway) }
        try printer.finish()
      }
    }
  }

  private static func checkedID(_ text: String) throws -> String {
    try checkingUsage { try Gateway.id(spelled: text) }
  }
}

extension BeaconClient {
  fileprivate func gatewayIfKnown(_ id: String) async throws -> Gateway? {
    do {
      return try await gateway(id)
    } catch let error as APIError where error.status == 404 {
      return nil
    }
  }

  @discardableResult
  fileprivate func save(_ edit: GatewayEdit, ofGateway id: String, isKnown: Bool) async throws
    -> Gateway
  {
    isKnown ? try await editGateway(id, edit) : try await replaceGateway(id, edit)
  }

  /// None if the filter asks for what only a beacon has, or the registry is older than gateways.
  func offlineGateways(_ filter: BeaconFilter) async throws -> [Gateway] {
    var place = BeaconFilter(box: filter.box, floor: filter.floor)
    place.venue = filter.venue
    if filter.isRegistered == true { place.isRegistered = true }
    guard place == filter else { return [] }
    do {
      return try await gateways().filter { gateway in
        let isInside = filter.box.map { gateway.coordinate.map($0.contains) == true } ?? true
        return !gateway.isOnline && isInside && filter.venue ?? gateway.venue == gateway.venue
          && filter.floor ?? gateway.floor == gateway.floor
      }
    } catch let error as APIError where [400, 404].contains(error.status) {
      return []
    }
  }
}

extension Gateway: Record {
  static let listName = "gateways"
  static let columns: [Table.Column] = [
    "GATEWAY", "NAME", .number("LATITUDE"), .number("LONGITUDE"), "VENUE", "FLOOR", "LAST HEARD",
    "STATE",
  ]
  static let fieldNames = [
    "id", "name", "latitude", "longitude", "x", "y", "venue", "floor", "last_seen", "online",
  ]

  var cells: [String?] {
    [
      id, name, coordinate?.latitude.asDegrees, coordinate?.longitude.asDegrees, venue, floor,
      lastSeen?.asAge ?? "never", isOnline ? "online" : "offline",
    ]
  }

  var fields: [JSONValue?] {
    let numbers = [coordinate?.latitude, coordinate?.longitude, point?.x, point?.y]
    let texts = [venue, floor, lastSeen.map(ISO8601.string)]
    return [id.asField, name?.asField] + numbers.map { $0?.asField } + texts.map { $0?.asField }
      + [.bool(isOnline)]
  }

  var position: Coordinate? { coordinate }
}
