import Arguments
import BeaconClient

struct ReplaceCommand: ServerCommand {
  static let name = "replace"
  static let summary = "Put a new device in a beacon's place, and retire the old one."
  static let details = """
    The new one takes the name, place and properties, and the name then means it. The old one \
    keeps its sightings, battery level, photo and history.
    """
  static let examples = [
    "beacon replace \"Gift shop\" --with 1:212",
    "beacon replace 1:4 --with b9407f30-f5f8-466e-aff9-25556b57fe6d:7:1",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  @Option(
    "with", "The new device: uuid:major:minor, or major:minor if it has the old one's UUID.",
    value: "ID")
  var device: String
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let old = try await reference.id(asking: client)
    let isShort = device.count { $0 == ":" } == 1
    let new = try BeaconID(parsing: isShort ? "\(old.uuid):\(device)" : device)
    let batch = EditBatch.newID()
    let beacon = try await client.inBatch(batch).replace(old, withDevice: new)
    try output.print(beacon) {
      try Output.standard.print("Replaced and retired \(old); in its place is \(beacon.title).")
      Output.error.note(EditBatch.advice(forUndoing: batch))
    }
  }
}
