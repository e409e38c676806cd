import Arguments
import BeaconClient

struct HealthCommand: ServerCommand {
  static let name = "health"
  static let summary = "List the beacons and gateways that need a visit, and say why."
  static let details = """
    An active beacon is silent if it has not been heard lately, and never_heard if not at all. The \
    registry flags one as moved if it used to be heard somewhere else, misplaced if it is heard \
    far from its surveyed position, shared if several devices use its identity, wandering if \
    it is likely a tag, and low_battery at 20% or less. Gateways that are offline follow them. \
    With --registered true it leaves out strangers' beacons, which were heard but which no owner \
    has written. The exit status is 0 whatever is found.
    """
  static let examples = [
    "beacon health --registered true", "beacon health --silent-for 2d --floor 1",
    "beacon health --problem low_battery --format csv",
  ]

  @Option("silent-for", "How long unheard counts as silent, such as 36h.", value: "AGE")
  var silentSince = Moment(daysAgo: 7)
  @Option("problem", "Only beacons with this problem.") var wanted: [Visit.Kind]
  var filters = FilterOptions()
  @Flag("count", "Print only how many there are.") var isCounting: Bool
  @Option("format", "How to print them.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    var filter = filters.filter
    filter.needsVisitSince = silentSince.date
    var printer = RecordPrinter<Visit>(format)
    var (count, tally) = (0, [Visit.Kind: Int]())
    for try await beacon in client.beacons(filter) {
      let visit = Visit(to: beacon, silentSince: silentSince.date)
      guard wanted.isEmpty || wanted.contains(where: visit.has) else { continue }
      count += 1
      for kind in Visit.Kind.allCases where visit.has(kind) { tally[kind, default: 0] += 1 }
      if !isCounting { try printer.add(visit) }
    }
    let offline =
      wanted.isEmpty || wanted.contains(.offline)
      ? try await client.offlineGateways(filters.filter) : []
    if isCounting { return try Output.standard.print("\(count + offline.count)") }
    try printer.finish(members: offline.isEmpty ? "" : ",\"gateways\":\(offline.asJSON())")
    if format == .table, !offline.isEmpty {
      if count > 0 { try Output.standard.print() }
      try RecordPrinter.print(offline, as: .table)
    }
    if !offline.isEmpty, format == .table || format == .csv {
      Output.error.note("\(offline.count.counting("gateway")) offline; see 'beacon gateways'.")
    }
    guard format == .table else { return }
    let all = try await client.count(filters.filter).counting("beacon")
    let kinds = Visit.Kind.allCases.compactMap { kind in tally[kind].map { "\($0) \(kind.words)" } }
    guard count > 0 else {
      let finding = wanted.isEmpty ? "needs a visit" : "has that problem"
      return Output.error.note("Checked \(all); none \(finding).")
    }
    let verb = count == 1 ? "needs" : "need"
    Output.error.note("\(count) of \(all) \(verb) a visit: \(kinds.joined(separator: ", ")).")
    guard filter.isRegistered == nil, wanted.isEmpty else { return }
    filter.isRegistered = false
    // An older server does not know the filter.
    if let strangers = try? await client.count(filter), strangers > 0 {
      Output.error.note("Nobody has registered \(strangers) of them; see --registered true.")
    }
  }
}
