import Arguments
import BeaconClient
import BeaconFiles
import Foundation

/// What a scanner heard and when, from any file that `import` reads as sightings.
struct ScannerLog: Sendable {
  struct Reading {
    let line: Int
    let time: Date
    /// Its position means nothing.
    let heard: Sighting
  }

  /// In the order of their times.
  private(set) var readings: [Reading] = []
  private(set) var untimed = 0
  private(set) var refused = 0

  var span: ClosedRange<Date>? {
    readings.isEmpty ? nil : readings[0].time...readings[readings.count - 1].time
  }

  /// Says on standard error what it refuses, and throws if no reading has a time.
  static func read(_ file: InputFile, options: ReadingOptions = ReadingOptions()) async throws
    -> Self
  {
    var options = options
    (options.kind, options.ignoresPositions) = (.sightings, true)
    let reader = FileReader(file.source, options: options)
    let outcome: Result<Self, any Error> = await withCheckedContinuation { continuation in
      let thread = Thread { continuation.resume(returning: Result { try Self(reader, of: file) }) }
      thread.stackSize = 8 << 20
      thread.start()
    }
    let log: Self
    do {
      log = try outcome.get()
    } catch let error as FileError {
      throw CommandFailure("\(file): \(error)")
    }
    guard log.readings.isEmpty else { return log }
    throw CommandFailure(
      "\(file): "
        + (log.untimed > 0 ? "no reading has a time" : "it holds no reading of an iBeacon"))
  }

  private init() {}

  private init(_ reader: FileReader, of file: InputFile) throws {
    var log = Self()
    try reader.read { event in
      switch event {
      case .item(.sighting(let heard), let line):
        guard let time = heard.observedAt, !heard.isUntimed else {
          log.untimed += 1
          return
        }
        log.readings.append(Reading(line: line, time: time, heard: heard))
      case .refusal(let reason, let line):
        log.refused += 1
        Output.error.note("\(file): line \(line): refused: \(reason)")
      case .warning(let text): Output.error.note("\(file): warning: \(text)")
      default: break
      }
    }
    log.readings.sort { $0.time < $1.time }
    self = log
  }
}

/// Finds out whether a log and a walk were timed by different clocks, or in different zones.
///
/// They fit if the walk covers the log, or the log covers the walk.
struct ClockCheck {
  private let times: [Date]
  private let legs: [Range<Date>]

  init(_ log: ScannerLog, _ walk: SurveyWalk) {
    (times, legs) = (log.readings.map(\.time), walk.legs.map(\.times))
  }

  /// What to add to the log's times, if that makes them fit much better.
  var betterOffset: (seconds: Int, isZone: Bool)? {
    let misfit = misfit(adding: 0)
    guard misfit > 0.05, let first = legs.first, let last = legs.last else { return nil }
    let ends = [
      first.lowerBound.timeIntervalSince(times[0]),
      last.upperBound.timeIntervalSince(times[times.count - 1]),
    ]
    // A zone is a few quarters of an hour, and goes first unless the clocks explain it better.
    let zones = (-56...56).map { (seconds: $0 * 900, isZone: true) }
      .sorted { abs(Double($0.seconds) - ends[0]) < abs(Double($1.seconds) - ends[0]) }
    let clocks = ends.map { (seconds: Int($0.rounded()), isZone: false) }
    let scored = (zones + clocks).map { (offset: $0, misfit: self.misfit(adding: $0.seconds)) }
    let least = scored.map(\.misfit).min() ?? misfit
    guard least < misfit / 2 else { return nil }
    return scored.first { $0.misfit < min(least + 0.05, misfit / 2) }?.offset
  }

  /// The share of readings outside the legs, or of the legs' time in silent legs if that is less.
  private func misfit(adding offset: Int) -> Double {
    var (placed, silent, walked) = (0, 0.0, 0.0)
    for leg in legs {
      let (start, end) = (leg.lowerBound - Double(offset), leg.upperBound - Double(offset))
      let count =
        times.firstIndex(ofSuffixWhere: { $0 >= end })
        - times.firstIndex(ofSuffixWhere: { $0 >= start })
      placed += count
      walked += end.timeIntervalSince(start)
      if count == 0 { silent += end.timeIntervalSince(start) }
    }
    return walked == 0 ? 1 : min(1 - Double(placed) / Double(times.count), silent / walked)
  }
}
