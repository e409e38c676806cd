import Arguments
import BeaconClient

@main
struct BeaconCommand: CommandGroup {
  static let name = "beacon"
  static let summary = "Work with a registry of iBeacons."
  static let details = """
    Results go to standard output, and progress and warnings to standard error. The exit status is \
    0 when done, 1 on failure, 2 for wrong usage, and 3 when done but some rows were refused.

    A server on this machine that saved its own admin key needs no --key; that key is sent nowhere \
    else. HTTPS trusts the system's certificate authorities. To add a private one on Debian or \
    Ubuntu, copy its .crt file to /usr/local/share/ca-certificates and run update-ca-certificates.
    """
  static let examples = ["beacon query --bbox 0,-10,50,50", "beacon health", "beacon help report"]
  static let subcommands: [any Command.Type] = [
    ReportCommand.self,
    QueryCommand.self,
    NearCommand.self,
    RegionsCommand.self,
    FacetsCommand.self,
    LocateCommand.self,
    ShowCommand.self,
    RegisterCommand.self,
    EditCommand.self,
    EditAllCommand.self,
    ReplaceCommand.self,
    RetireCommand.self,
    DeleteCommand.self,
    HistoryCommand.self,
    UndoCommand.self,
    ResetCommand.self,
    EraseCommand.self,
    PurgeCommand.self,
    JobsCommand.self,
    PhotoCommand.self,
    SightingsCommand.self,
    TrackCommand.self,
    GatewaysCommand.self,
    ImportCommand.self,
    ListenCommand.self,
    ExportCommand.self,
    VenuesCommand.self,
    FloorsCommand.self,
    PlanCommand.self,
    ZonesCommand.self,
    SurveyCommand.self,
    HealthCommand.self,
    WatchCommand.self,
    SyncCommand.self,
    KeysCommand.self,
    HooksCommand.self,
    ProfilesCommand.self,
    SimulateCommand.self,
  ]

  static func main() async {
    await Program(Self.self, version: registryVersion).main()
  }
}
