import Arguments
import BeaconClient

struct RegisterCommand: ServerCommand {
  static let name = "register"
  static let summary = "Add one beacon, or update it if it is known."
  static let details = """
    A position that you give wins over any estimate. For many at once, use 'beacon import'.
    """
  static let examples = [
    "beacon register b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2 --name \"Front door\" "
      + "--lat 45.25 --lon 21.01 --floor 0",
    "beacon register --uuid b9407f30-f5f8-466e-aff9-25556b57fe6d --major 1 --minor 3 "
      + "--status planned",
    "beacon register b9407f30-f5f8-466e-aff9-25556b57fe6d:1:4 --venue museum --floor 0 "
      + "--x 48 --y 2.5",
  ]

  var identity = IdentityOptions()
  var record = RecordOptions()
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let id = try identity.id()
    var edit = try record.edit()
    try await record.settlePoint(of: &edit, to: id, asking: client)
    let receipt = try await client.register([Registration(id: id, edit: edit)])
    if let rejection = receipt.rejected.first {
      throw CommandFailure("the beacon was refused: \(rejection.reason)")
    }
    let beacon = try await client.beacon(id)
    try output.print(beacon) {
      try Output.standard.print("Registered \(beacon.title).")
      if beacon.status == .retired, record.status == nil {
        Output.error.note("It is still retired. To bring it back, add --status active.")
      }
    }
  }
}
