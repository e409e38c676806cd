import Arguments
import BeaconClient

struct DeleteCommand: ServerCommand {
  static let name = "delete"
  static let summary = "Delete a beacon, and for good its sightings and its photo."
  static let details = """
    On a terminal it asks first. A beacon that is still on the air returns with its next sighting; \
    to keep it off the map, use 'beacon retire'.
    """
  static let examples = ["beacon delete b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2"]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  var confirmation = ConfirmationOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    // It is the retired one of two that people want rid of, and sightings do not come back.
    let beacon = try await client.beacon(reference.id(asking: client, strictly: true))
    let loss = "\(beacon.title) and its \(beacon.sightings.counting("sighting"))"
    try confirmation.confirm(deleting: loss)
    try await client.delete(beacon.id)
    try Output.standard.print("Deleted \(loss).")
  }
}
