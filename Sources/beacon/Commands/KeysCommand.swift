import Arguments
import BeaconClient

struct KeysCommand: CommandGroup {
  static let name = "keys"
  static let summary = "List, make and revoke keys."
  static let details = """
    A read key reads a private registry, a submit key also sends sightings, and an admin key does \
    everything.
    """
  static let examples = ["beacon keys", "beacon keys create \"Survey phone\" --role submit"]
  static let subcommands: [any Command.Type] = [List.self, Create.self, Revoke.self]
  static let defaultSubcommand: (any Command.Type)? = List.self

  struct List: ServerCommand {
    static let name = "list"
    static let summary = "List the keys, without their secrets."
    static let examples = ["beacon keys list --format json"]

    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let keys = try await client.keys()
      try output.print(KeyList(keys: keys)) {
        if keys.isEmpty { Output.error.note("No key has been made with 'beacon keys create'.") }
        try Table.print(
          [.number("ID"), "NAME", "ROLE", "CREATED", "REVOKED"],
          keys.map {
            ["\($0.id)", $0.name, $0.role.rawValue, $0.createdAt.asTime, $0.revokedAt?.asTime]
          })
      }
    }
  }

  struct Create: ServerCommand {
    static let name = "create"
    static let summary = "Make a key and print its secret, which cannot be shown again."
    static let examples = ["beacon keys create \"Survey phone\" --role submit"]

    @Argument("NAME", "Whose key it is.") var owner: String
    @Option("role", "What it may do.") var role = Role.submit
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let issued = try await client.createKey(name: owner, role: role)
      try output.print(issued) {
        Output.error.note("Made \(role) key \(issued.id). Keep it now: it is not shown again.")
        try Output.standard.print(issued.key.terminalSafe)
      }
    }
  }

  struct Revoke: ServerCommand {
    static let name = "revoke"
    static let summary = "Stop a key from working."
    static let examples = ["beacon keys revoke 3", "beacon keys revoke 3 --erase"]

    @Argument("ID", "The key's number in the list.") var id: Int
    @Flag("erase", "Also remove its sightings and their effect on positions.") var isErasing: Bool
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let erased = try await client.revokeKey(id, erasingSightings: isErasing)
      let effect = isErasing ? " and erased \(erased.counting("sighting"))" : ""
      try Output.standard.print("Revoked key \(id)\(effect).")
    }
  }
}
