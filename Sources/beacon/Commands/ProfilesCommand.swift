import Arguments
import BeaconClient

struct ProfilesCommand: CommandGroup {
  static let name = "profiles"
  static let summary = "Keep registries' addresses and keys by name, for --profile."
  static let details = """
    They are kept in ~/.config/beacon/profiles.json, or below $XDG_CONFIG_HOME, which only you can \
    read. A profile's key is sent only to that profile's address.
    """
  static let examples = ["beacon profiles", "beacon query --profile staging"]
  static let subcommands: [any Command.Type] = [List.self, Save.self, Remove.self]
  static let defaultSubcommand: (any Command.Type)? = List.self

  struct List: Command {
    private struct Entry: Encodable {
      private enum CodingKeys: String, CodingKey {
        case name, url
        case hasKey = "has_key"
      }

      let name: String, url: String, hasKey: Bool
    }

    static let name = "list"
    static let summary = "List the profiles, without their keys."
    static let examples = ["beacon profiles list --format json"]

    var output = PlainFormatOptions()

    func run() throws {
      let all = try Profiles().all.map { Entry(name: $0.name, url: $0.url, hasKey: $0.key != nil) }
      try output.print(["profiles": all]) {
        if all.isEmpty { Output.error.note("There is none yet; 'beacon profiles save' adds one.") }
        try Table.print(
          ["NAME", "URL", "KEY"], all.map { [$0.name, $0.url, $0.hasKey ? "saved" : "none"] })
      }
    }
  }

  struct Save: Command {
    static let name = "save"
    static let summary = "Save a profile, or replace the one of that name."
    static let examples = ["beacon profiles save staging --url https://beacons.example.com --key -"]

    @Argument("NAME", "What to call it.") var profile: String
    @Option("url", "The registry's address.") var url: String
    @Option("key", "Its key; - reads it from standard input.", isSecret: true) var key: String?

    func run() throws {
      guard !profile.trimmed.isEmpty else { throw UsageError("NAME is empty") }
      let address = try ServerAddress(url)
      if key == "-", Output.error.isTerminal {
        Output.error.note("Paste the key, and press Enter.")
      }
      let secret = (key == "-" ? readLine() ?? "" : key ?? address.password)?.trimmed
      guard secret != "" else { throw UsageError("the key is empty") }
      var profiles = try Profiles()
      try profiles.set(profile, to: .init(name: profile, url: address.description, key: secret))
      try Output.standard.print("Saved \(profile.terminalSafe) for \(address).")
    }
  }

  struct Remove: Command {
    static let name = "remove"
    static let summary = "Forget a profile and its key."
    static let examples = ["beacon profiles remove staging"]

    @Argument("NAME", "The profile.") var profile: String

    func run() throws {
      var profiles = try Profiles()
      try profiles.set(profiles.named(profile).name, to: nil)
      try Output.standard.print("Removed \(profile.terminalSafe).")
    }
  }
}
