import Arguments
import BeaconClient
import Foundation

struct SimulateCommand: Command {
  enum Part: String, CaseIterable, ArgumentValue { case fleet, walk }

  static let name = "simulate"
  static let summary = "Print made-up data to try a registry with, as CSV for 'import'."
  static let details = """
    'fleet' is the owner's list of the beacons in an imaginary museum of three floors. 'walk' is \
    what a visitor's phone heard there on each of 14 days. A few beacons need a visit. No beacon \
    or person is real, and every row says that it is simulated. The same seed and time \
    give the same bytes.
    """
  static let examples = [
    "beacon simulate fleet | beacon import -", "beacon simulate walk | beacon import -",
  ]

  @Argument("PART", "What to print.") var part = Part.walk
  @Option("seed", "Where the random numbers start.", value: "N") var seed: UInt64 = 1
  @Option("until", "When the last walk ends; without it, the start of this hour.", value: "TIME")
  var until: Moment?

  func run() throws {
    switch part {
    case .fleet:
      try Output.standard.write(Installation.list(Museum.installations))
    case .walk:
      let hour = (Date().timeIntervalSince1970 / 3_600).rounded(.down) * 3_600
      var visitor = Visitor(seed: seed)
      let sightings = try visitor.walks(until: until?.date ?? Date(timeIntervalSince1970: hour))
      try RecordPrinter.print(sightings, as: .csv)
    }
  }
}
