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
  var source = SourceOptions()
  @Option("format", "How to print them.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let (filter, limit) = (filters.filter, limit?.count ?? .max)
    let copy = try await source.copy(of: client, answering: filter)
    if isCounting {
      let count =
        if let copy { await copy.beacons(filter).count } else { try await client.count(filter) }
      return try Output.standard.print("\(min(count, limit))")
    }
    var printer = BeaconPrinter(format)
    if let copy {
      try await printer.add(Array(copy.beacons(filter).prefix(limit)), updateSeq: copy.updateSeq)
    } else {
      try await client.forEachPage(of: BeaconQuery(filter: filter), limit: limit) {
        try printer.add($1, updateSeq: $0)
      }
    }
    try printer.finish()
  }
}
