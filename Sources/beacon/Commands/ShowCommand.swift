import Arguments
import BeaconClient

struct ShowCommand: ServerCommand {
  static let name = "show"
  static let summary = "Show all that is known of one beacon."
  static let examples = ["beacon show b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2"]

  @Argument("ID", "The beacon, as uuid:major:minor.") var id: BeaconID
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let beacon = try await client.beacon(id)
    try output.print(beacon, table: beacon.printDetails)
  }
}
