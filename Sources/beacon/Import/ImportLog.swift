import Arguments
import BeaconClient
import BeaconFiles
import Foundation

/// Counts what becomes of the rows, and says so on standard error as it happens.
struct ImportLog {
  struct Totals: Encodable {
    var accepted = 0
    /// What the registry had already.
    var duplicates = 0
    /// Beacons that the file gave more than once.
    var repeated = 0
    var refused = 0
  }

  let origin: String
  /// What a number in a message counts.
  let unit: String
  private(set) var totals = Totals()
  private var accepted: [String: Int] = [:]
  private var fraction: Double?
  private var isShowingProgress = false

  init(origin: String, unit: String) {
    self.origin = origin
    self.unit = unit
  }

  mutating func note(_ event: FileEvent) {
    switch event {
    case .understood(let understood):
      say("reading the rows --as \(understood.kind), because \(understood.reason)")
    case .refusal(let reason, let line):
      totals.refused += 1
      say("\(unit) \(line): refused: \(reason)")
    case .repeated(let id, let line, let firstLine):
      totals.repeated += 1
      say("\(unit) \(line): left out: \(id) repeats \(unit) \(firstLine)")
    case .warning(let text): say("warning: \(text)")
    case .progress(let fraction): self.fraction = fraction
    case .item, .pause: break
    }
  }

  mutating func add(_ receipt: Receipt, for batch: Batch) {
    for rejection in receipt.rejected {
      note(.refusal(rejection.reason, line: batch.items[rejection.index].line))
    }
    totals.accepted += receipt.accepted
    totals.duplicates += receipt.duplicates
    let noun = batch.kind == .beaconIfNew ? "beacon" : "\(batch.kind)"
    if !batch.items.isEmpty { accepted[noun, default: 0] += receipt.accepted }
    showProgress()
  }

  var hasEdited: Bool { accepted.contains { $0.key != "sighting" && $0.value > 0 } }

  /// Takes the progress bar off the screen.
  mutating func end() {
    if isShowingProgress { try? Output.error.write("\r\u{1B}[K") }
    isShowingProgress = false
  }

  mutating func interrupt(hasSent: Bool) {
    end()
    if hasSent, totals.accepted > 0 {
      say("stopped after importing \(counts); importing it again duplicates nothing")
    }
  }

  func summary(isDryRun: Bool) -> String {
    let others = [
      (totals.duplicates, "already there"), (totals.repeated, "repeated"),
      (totals.refused, "refused"),
    ]
    let rest = others.filter { $0.0 > 0 }.map { "; \($0) \($1)" }.joined()
    return "\(isDryRun ? "Would import" : "Imported") \(counts)\(rest)."
  }

  private var counts: String {
    let parts = accepted.sorted { $0.key < $1.key }.map { $1.counting($0) }
    return parts.isEmpty ? "nothing" : parts.joined(separator: " and ")
  }

  private mutating func say(_ line: String) {
    end()
    Output.error.note(line)
  }

  private mutating func showProgress() {
    guard Output.error.isTerminal else { return }
    let bar = fraction.map { fraction in
      let cells = (0..<24).map { Double($0) < fraction * 24 ? "#" : "." }
      return "[\(cells.joined())] \(Int(fraction * 100))% "
    }
    let rows = totals.accepted + totals.duplicates + totals.repeated + totals.refused
    let line = ((bar ?? "") + rows.counting("row")).prefix((Output.error.columns ?? 80) - 1)
    try? Output.error.write("\r\(line)\u{1B}[K")
    isShowingProgress = true
  }
}
