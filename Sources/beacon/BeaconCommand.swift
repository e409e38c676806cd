import Arguments
import BeaconClient

@main
struct BeaconCommand: CommandGroup {
  static let name = "beacon"
  static let summary = "Work with a registry of iBeacons."
  static let details = """
    Results go to standard output, and progress and warnings to standard error. The exit status is \
    0 when done, 1 on failure, 2 for wrong usage, and 3 when done but some rows were refused.

    A server on this machine that saved its own admin key needs no --key.
    """
  static let examples = ["beacon query --bbox 0,-10,50,50", "beacon help report"]
  static let subcommands: [any Command.Type] = [
    ReportCommand.self,
    QueryCommand.self,
    ShowCommand.self,
    ImportCommand.self,
    KeysCommand.self,
  ]

  static func main() async {
    await Program(Self.self, version: registryVersion).main()
  }
}
