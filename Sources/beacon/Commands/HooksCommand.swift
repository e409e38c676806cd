import Arguments
import BeaconClient
import Foundation

struct HooksCommand: CommandGroup {
  static let name = "hooks"
  static let summary = "List, make and delete the webhooks that events are posted to."
  static let details = """
    A hook gets each event at least once, signed as Standard Webhooks specifies. A failed attempt \
    is repeated after a second, and then ever later, up to ten minutes apart, until the event \
    expires. Events come in order, but one that the receiver has refused five times goes behind \
    the rest. A receiver that answers 410 gets no more.
    """
  static let examples = ["beacon hooks", "beacon hooks create https://example.org/beacons"]
  static let subcommands: [any Command.Type] = [List.self, Create.self, Delete.self]
  static let defaultSubcommand: (any Command.Type)? = List.self

  struct List: ServerCommand {
    static let name = "list"
    static let summary = "List the hooks, and how their deliveries are going."
    static let examples = ["beacon hooks list --failures"]

    @Flag("failures", "List each hook's last ten failed attempts.") var isListingFailures: Bool
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let hooks = try await client.hooks()
      try output.print(HookList(hooks: hooks)) {
        guard !hooks.isEmpty else {
          return Output.error.note("No hook has been made with 'beacon hooks create'.")
        }
        guard isListingFailures else {
          return try Table.print(
            [.number("ID"), "URL", "EVENTS", .number("WAITING"), "DELIVERED", "STATE"],
            hooks.map(\.cells))
        }
        let rows = hooks.flatMap { hook in
          hook.failures.map { ["\(hook.id)", $0.at.asTime, $0.event, $0.reason] }
        }
        if rows.isEmpty { Output.error.note("No attempt has failed.") }
        try Table.print([.number("HOOK"), "TIME", "EVENT", "REASON"], rows)
      }
    }
  }

  struct Create: ServerCommand {
    static let name = "create"
    static let summary = "Make a hook and print its secret, which cannot be shown again."
    static let details = """
      It gets what happens from now on. Without --event that is everything but zone.entered and \
      zone.left, which show where a tag goes. An address that is not public must be in the \
      server's --hook-allow.
      """
    static let examples = [
      "beacon hooks create https://chat.example.org/hooks/abc --text",
      "beacon hooks create https://example.org/wards --event 'zone.*' --event gateway.offline",
    ]

    @Argument("URL", "Where to post.") var address: String
    @Option("event", "Only this type, or a family such as 'zone.*'.", value: "TYPE")
    var types: [EventTypes]
    @Flag("text", "Post one sentence as {\"text\":...}, for a chat room.") var isText: Bool
    var output = PlainFormatOptions()
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      let request = HookRequest(
        url: address, events: types.isEmpty ? nil : types.flatMap(\.kinds),
        format: isText ? .text : .json)
      let issued = try await client.send(API.Events.createHook, body: request)
      try output.print(issued) {
        Output.error.note("Made hook \(issued.id). Keep its secret now: it is not shown again.")
        try Output.standard.print(issued.secret.terminalSafe)
      }
    }
  }

  struct Delete: ServerCommand {
    static let name = "delete"
    static let summary = "Delete a hook, and what it has yet to deliver."
    static let examples = ["beacon hooks delete 2"]

    @Argument("ID", "The hook's number in the list.") var id: Int
    var server = ServerOptions()

    func run(with client: BeaconClient) async throws {
      try await client.deleteHook(id)
      try Output.standard.print("Deleted hook \(id).")
    }
  }
}

/// Types of event, between commas.
struct EventTypes: ArgumentValue {
  let kinds: [RegistryEvent.Kind]

  static var choices: [String] { RegistryEvent.Kind.known.map(\.rawValue) }

  init(argument: String) throws {
    kinds = try RegistryEvent.Kind.named(
      argument.lowercased().components(separatedBy: ",").map(\.trimmed))
  }
}

extension Hook {
  fileprivate var cells: [String?] {
    let kinds =
      switch events {
      case RegistryEvent.Kind.known: "all"
      case RegistryEvent.Kind.alerts: "all but zones"
      default: events.map(\.rawValue).joined(separator: ", ")
      }
    var state = "ok"
    if failing > 0, let last = failures.first {
      state = "\(isDisabled ? "disabled" : "failed \(failing.counting("time"))"): \(last.reason)"
    }
    if dropped > 0 { state += "; \(dropped.counting("event")) expired undelivered" }
    return [
      "\(id)", url, kinds + (format == .text ? ", as text" : ""), "\(waiting)", deliveredAt?.asAge,
      state,
    ]
  }
}
