import Arguments
import BeaconClient
import Foundation

struct SimulateCommand: Command {
  enum Part: String, CaseIterable, ArgumentValue {
    case fleet, walk, plan, zones, scans, waypoints, visit, gateways, tag
  }

  static let name = "simulate"
  static let summary = "Print made-up data to try a registry with, of an imaginary museum."
  static let details = """
    For 'import': 'fleet' is the owner's list of the beacons on its two floors, and 'walk' what a \
    visitor's phone heard there on each of 14 days. A few beacons need a visit.

    'plan' is a floor's picture, and 'zones' its rooms in pixels. For 'survey', 'scans' is a \
    scanner's log and 'waypoints' its way in pixels. For 'locate', 'visit' is the log of a phone \
    that ends in the planetarium on floor 1.

    'gateways' lists a gateway for each room of floor 0, and 'tag' is ten minutes of their \
    messages about a trolley, whose major is 9 and minor 1.

    No beacon or person is real, and every row says that it is simulated. The same seed and time \
    give the same bytes.
    """
  static let examples = [
    "beacon simulate fleet | beacon import -", "beacon simulate walk | beacon import -",
    "beacon simulate plan --floor 1 | beacon plan museum 1 -",
  ]

  @Argument("PART", "What to print.") var part = Part.walk
  @Option("floor", "The floor of a plan or of zones.", value: "0|1") var floor = 0
  @Option("seed", "Where the random numbers start.", value: "N") var seed: UInt64 = 1
  @Option("until", "When the last walk ends; without it, the start of this hour.", value: "TIME")
  var until: Moment?

  @Flag("live", "For 'tag': begin now, and go on in real time.") var isLive: Bool

  func run() async throws {
    guard part == .tag || !isLive else { throw UsageError("--live is for 'tag'") }
    guard Museum.floors.contains(floor) else { throw UsageError("the museum has floors 0 and 1") }
    let hour = (Date().timeIntervalSince1970 / 3_600).rounded(.down) * 3_600
    let end = until?.date ?? Date(timeIntervalSince1970: hour)
    let endOfSurvey = end - 3_600
    var visitor = Visitor(seed: seed)
    switch part {
    case .fleet: try Output.standard.write(Installation.list(Museum.installations))
    case .walk: try RecordPrinter.print(visitor.walks(until: end), as: .csv)
    case .plan: try Output.standard.write(MuseumPlan(floor: floor).svg)
    case .zones: try Output.standard.printJSON(MuseumPlan(floor: floor).zones)
    case .scans: try Output.standard.write(visitor.scans(along: .survey, until: endOfSurvey))
    case .waypoints: try Output.standard.write(Route.survey.waypoints(until: endOfSurvey))
    case .visit: try Output.standard.write(visitor.scans(along: .visit, until: end))
    case .gateways: try Output.standard.write(Trolley.gateways())
    case .tag:
      var trolley = Trolley(radio: visitor)
      let last = Int((isLive ? Date() : end).timeIntervalSince1970)
      for second in isLive ? last...Int.max : last - Trolley.pastSeconds...last {
        let wait = Double(second) - Date().timeIntervalSince1970
        if isLive, wait > 0 { try await Task.sleep(for: .seconds(wait)) }
        try Output.standard.write(trolley.messages(at: second))
      }
    }
  }
}
