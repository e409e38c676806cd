import Arguments
import BeaconClient

struct QueryCommand: ServerCommand {
  static let name = "query"
  static let summary = "List every beacon that matches, in order of id."
  static let examples = [
    "beacon query --bbox 0,-10,50,50",
    "beacon query --floor 2 --seen-before 7d --format json",
    "beacon query --flag low_battery --count",
  ]

  var filters = FilterOptions()
  @Flag("count", "Print only how many there are.") var isCounting: Bool
  @Option("limit", "Stop after this many.", value: "N") var limit: RowLimit?
  @Option("format", "How to print them.", short: "f") var format = BeaconPrinter.Format.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    if isCounting { return try await Output.standard.print("\(client.count(filters.filter))") }
    var printer = BeaconPrinter(format)
    let query = BeaconQuery(filter: filters.filter)
    try await client.forEachPage(of: query, limit: limit?.count ?? .max) {
      try printer.add($1, updateSeq: $0)
    }
    try printer.finish()
  }
}
