import Arguments
import BeaconClient

struct ShowCommand: ServerCommand {
  static let name = "show"
  static let summary = "Show all that is known of one beacon."
  static let examples = [
    "beacon show b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2", "beacon show \"Gift shop\"",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  var source = SourceOptions()
  @Option("format", "How to print it.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let beacon = try await find(with: client)
    switch format {
    case .table: try beacon.printDetails()
    case .json: try Output.standard.printJSON(beacon)
    case .csv, .geojson:
      var printer = BeaconPrinter(format)
      try printer.add([beacon], updateSeq: nil)
      try printer.finish()
    }
  }

  private func find(with client: BeaconClient) async throws -> Beacon {
    guard let copy = try await source.copy(of: client) else {
      return try await client.beacon(reference.id(asking: client))
    }
    let id = try await reference.id(in: copy)
    guard let beacon = await copy.beacon(id) else {
      throw CommandFailure("the offline copy has no beacon \(id)")
    }
    return beacon
  }
}
