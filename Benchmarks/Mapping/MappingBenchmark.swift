import Foundation

/// Compares `Mapper` with `JSONDecoder` on the same types and bytes, and fails if it falls short.
///
/// Run it with `make bench-mapping`.
@main
enum MappingBenchmark {
  private static let pairs: [(theirs: Workload, ours: Workload, target: Double)] = [
    (.foundationPlain, .mapperPlain, 6), (.foundationLazy, .mapperLazy, 8),
  ]

  static func main() throws {
    if let workload = CommandLine.arguments.dropFirst().first.flatMap(Workload.init) {
      return try reportMemory(of: workload)
    }
    // A peak belongs to a process, so each workload gets its own.
    print("Peak memory for 100000 rows, above that of the input")
    fflush(nil)
    for workload in Workload.allCases {
      let program = Bundle.main.executableURL ?? URL(filePath: CommandLine.arguments[0])
      let child = try Process.run(program, arguments: [workload.rawValue])
      child.waitUntilExit()
      if child.terminationStatus != 0 { fail("\(workload.rawValue) did not finish") }
    }
    let ratios = try compare(rows: 10_000, rounds: 21)
    _ = try compare(rows: 100_000, rounds: 3)
    for (pair, ratio) in zip(pairs, ratios) where ratio < pair.target {
      fail("\(pair.ours.rawValue) is less than \(pair.target) times as fast")
    }
  }

  /// The two take turns, so that a busy machine slows both alike.
  private static func compare(rows: Int, rounds: Int) throws -> [Double] {
    let data = Workload.document(rows: rows)
    print("CPU time for \(rows) rows (\(data.count) bytes), median of \(rounds) rounds")
    return try pairs.map { pair in
      let times = try (0..<rounds).map { _ in
        let (theirs, ours) = (try time(pair.theirs, on: data), try time(pair.ours, on: data))
        if theirs.checksum != ours.checksum { fail("the decoders disagree") }
        return (theirs: theirs.milliseconds, ours: ours.milliseconds)
      }
      let ratio = median(times.map { $0.theirs / $0.ours })
      report(pair.theirs, String(format: "%.1f ms", median(times.map(\.theirs))))
      report(
        pair.ours, String(format: "%.1f ms, %.1f times as fast", median(times.map(\.ours)), ratio))
      return ratio
    }
  }

  private static func time(_ workload: Workload, on data: Data) throws -> (
    milliseconds: Double, checksum: Double
  ) {
    let start = clock()
    let checksum = try workload.run(on: data)
    return (Double(clock() - start) * 1000 / Double(CLOCKS_PER_SEC), checksum)
  }

  private static func reportMemory(of workload: Workload) throws {
    func peakKibibytes() throws -> Int {
      let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8)
      return status.firstMatch(of: /VmHWM:\s*(\d+)/).flatMap { Int($0.1) } ?? 0
    }
    let data = Workload.document(rows: 100_000)
    let before = try peakKibibytes()
    _ = try workload.run(on: data)
    report(workload, "\((try peakKibibytes() - before) / 1024) MiB")
  }

  private static func median(_ values: [Double]) -> Double { values.sorted()[values.count / 2] }

  private static func report(_ workload: Workload, _ figure: String) {
    print("  \(workload.rawValue.padding(toLength: 28, withPad: " ", startingAt: 0))\(figure)")
  }

  private static func fail(_ reason: String) -> Never {
    print("Failed: \(reason)")
    exit(1)
  }
}
