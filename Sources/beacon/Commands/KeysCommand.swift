import Arguments
import BeaconClient
import Foundation

struct KeysCommand: CommandGroup {
  static let name = "keys"
  static let summary = "List, make and revoke keys."
  static let details = """
    A read key reads a private registry, a submit key also sends sightings, and an admin key does \
    everything. With --edits, a submit key also edits the beacons, photos, gateways, floors, plans \
    and zones of those venues. It can neither take a beacon from elsewhere nor give one away, so \
    each that it saves must name one of them as its venue.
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
          [
            .number("ID"), "NAME", "ROLE", "EDITS", "REPORTS", "CREATED", "USED", "EXPIRES",
            "REVOKED",
          ],
          keys.map {
            [
              "\($0.id)", $0.name, $0.role.rawValue, $0.edits.joined(separator: ", "),
              $0.isKnownOnly ? "known only" : nil, $0.createdAt.asTime, $0.lastUsedAt?.asAge,
              $0.expiresAt.map { $0.asTime + ($0 > Date() ? "" : " (expired)") },
              $0.revokedAt?.asTime,
            ]
          })
      }
    }
  }

  struct Create: ServerCommand {
    static let name = "create"
    static let summary = "Make a key and print its secret, which cannot be shown again."
    static let examples = [
      "beacon keys create \"Survey phone\" --role submit",
      "beacon keys create Installer --edits east-wing --expires 30d",
      "beacon keys create \"Visitors' app\" --known-only",
    ]

    @Argument("NAME", "Whose key it is.") var owner: String
    @Option("role", "What it may do.") var role = Role.submit
    @Option("edits", "A venue in which a submit key may edit.", value: "VENUE") var edits: [String]
    @Flag("known-only", "Reject its sightings of unregistered beacons.") var isKnownOnly: Bool
    @Option(
      "expires", "When it stops working: a time, or a span such as 12h or 30d.", value: "WHEN")
    var expiry: Expiry?
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let issued = try await client.createKey(
        name: owner, role: role, edits: edits, knownOnly: isKnownOnly, expiresAt: expiry?.date)
      try output.print(issued) {
        let end = expiry.map { ", which expires at \($0.date.asTime)" } ?? ""
        Output.error.note(
          "Made \(role) key \(issued.id)\(end). Keep it now: it is not shown again.")
        try Output.standard.print(issued.key.terminalSafe)
      }
    }
  }

  /// A time as ISO 8601, or as a span from now such as `30d`.
  struct Expiry: ArgumentValue {
    let date: Date

    init(argument: String) throws {
      guard let moment = try? Moment(argument: argument) else {
        throw UsageError(
          "expected a time such as 2027-03-01T10:00:00Z, or a span such as 12h or 30d")
      }
      // A moment takes a span for an age.
      date = ISO8601.date(from: argument.trimmed) ?? Date() - moment.date.timeIntervalSinceNow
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
      let erased = isErasing ? try await client.revokeAndErase(id) : try await client.revokeKey(id)
      let effect = isErasing ? " and erased \(erased.counting("sighting"))" : ""
      try Output.standard.print("Revoked key \(id)\(effect).")
    }
  }
}
