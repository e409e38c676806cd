import Arguments
import BeaconContract

@main
struct Beacond: CommandGroup {
  static let name = "beacond"
  static let summary = "The registry of iBeacons and where they are."
  static let details = """
    BEACON_POSTGRES_BIN names the folder of PostgreSQL's programs, where the search finds the wrong \
    ones or none.
    """
  static let subcommands: [any Command.Type] = [
    Serve.self, Backup.self, Restore.self, AdminKey.self,
  ]

  static func main() async {
    await Program(Beacond.self, version: registryVersion).main()
  }
}
