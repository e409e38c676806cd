import Arguments
import BeaconClient

struct EditCommand: ServerCommand {
  struct Clearable: ArgumentValue {
    static let choices = ["position"] + BeaconField.owners.map(\.name)
    let name: String

    init(argument: String) throws {
      name = argument.lowercased()
      guard Self.choices.contains(name) else {
        throw UsageError("expected one of \(Self.choices.joined(separator: ", "))")
      }
    }
  }

  static let name = "edit"
  static let summary = "Change some fields of a beacon, and keep the others."
  static let details = """
    A position that you give wins over any estimate. --x and --y count in the beacon's own venue \
    and floor, unless you name others.
    """
  static let examples = [
    "beacon edit \"Gift shop\" --floor 0 --property mount=ceiling",
    "beacon edit Robots --accept-position", "beacon edit 1:4 --clear position",
    "beacon edit Café --x 235 --y 480 --pixels",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  var record = RecordOptions()
  @Flag("accept-position", "Survey it where it is heard, which settles 'moved' and 'misplaced'.")
  var isAcceptingPosition: Bool
  @Option(
    "clear", "Remove a field. Without a position, it is placed by its sightings.", value: "FIELD")
  var cleared: [Clearable]
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    var edit = try record.edit()
    for name in cleared.map(\.name) {
      if let field = BeaconField.named(name) {
        try Self.clear(&edit[field], name)
      } else {
        guard edit.point == nil else { throw UsageError("cannot both set and clear the \(name)") }
        try Self.clear(&edit.coordinate, name)
      }
    }
    guard edit != BeaconEdit() || isAcceptingPosition else {
      throw UsageError("say what to change, such as --name or --floor")
    }
    guard (edit.coordinate == .keep && edit.point == nil) || !isAcceptingPosition else {
      throw UsageError("--accept-position cannot go with another change of position")
    }
    let id = try await reference.id(asking: client)
    try await record.settlePoint(of: &edit, to: id, asking: client)
    if isAcceptingPosition { edit.coordinate = try await .set(client.beacon(id).heardPosition()) }
    let beacon = try await client.edit(id, edit)
    try output.print(beacon, table: beacon.printDetails)
  }

  private static func clear<Value>(_ change: inout BeaconEdit.Change<Value>, _ field: String) throws
  {
    guard change.value == nil else { throw UsageError("cannot both set and clear the \(field)") }
    change = .clear
  }
}

extension Beacon {
  fileprivate func heardPosition() throws -> Coordinate {
    if let position = source == .surveyed ? heardAt : coordinate { return position }
    throw CommandFailure(
      source == .surveyed
        ? "\(title) is not heard anywhere other than where it was surveyed"
        : "no sighting has placed \(title) yet")
  }
}
