import Arguments
import BeaconClient

struct RetireCommand: ServerCommand {
  static let name = "retire"
  static let summary = "Take a beacon out of service, and keep its history."
  static let details = """
    It is then listed only for --status retired. 'beacon edit ID --status active' brings it back.
    """
  static let examples = ["beacon retire \"Cloakroom\""]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let id = try await reference.id(asking: client)
    let beacon = try await client.edit(id, BeaconEdit(status: .set(.retired)))
    try output.print(beacon) { try Output.standard.print("Retired \(beacon.title).") }
  }
}
