import Arguments
import BeaconClient
import BeaconFiles
import Foundation

struct SurveyCommand: ServerCommand {
  private struct Totals: Encodable {
    private enum CodingKeys: String, CodingKey {
      case accepted, duplicates, refused
      case passedOver = "passed_over"
    }

    var accepted = 0
    var duplicates = 0
    var refused = 0
    var passedOver = 0
  }

  static let name = "survey"
  static let summary = "Teach a venue what a phone hears where, or show how well it locates one."
  static let details = """
    Walk the floors with a scanner running, and note the time and place of each turn and stop. The log \
    is any file that 'import' reads as sightings; it needs times, and no positions. The waypoints are a \
    table with the columns time, x, y and perhaps floor. Each reading is put on the straight line \
    between the waypoints around it. Sending a walk a second time changes nothing.

    Without files, it shows the cells that each floor has readings in, how many of them are thin, \
    and the error measured on parts of the survey that are left out in turn.
    """
  static let examples = [
    "beacon survey museum scans.csv waypoints.csv --pixels", "beacon survey museum",
    "beacon survey museum --forget Bicycles",
  ]

  @Argument("VENUE", Venue.help) var id: String
  @Argument("LOG-FILE", "What the scanner heard; - is standard input.") var logFile: InputFile?
  @Argument("WAYPOINTS-FILE", "Where it was.") var waypointFile: InputFile?
  @Option("floor", "The floor of waypoints that name none.") var floor: String?
  @Flag("pixels", "x and y are pixels of the floor's plan, not the venue's metres.")
  var isInPixels: Bool
  @Option("max-gap", "Waypoints further apart belong to separate walks.", value: "SECONDS")
  var longestGap = 60
  @Option(
    "clock-offset", "Add this to the log's times. With it, even 0, the clocks are not compared.",
    value: "SECONDS")
  var clockOffset: Double?
  var reading = ColumnOptions()
  @Flag("dry-run", "Send nothing; say what would be placed.") var isDryRun: Bool
  @Option("forget", "Forget what surveys taught of one beacon, as after moving it.", value: "ID")
  var forgotten: BeaconReference?
  @Flag("delete", "Forget the venue's whole survey. On a terminal it asks first.")
  var isDeleting: Bool
  var confirmation = ConfirmationOptions()
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    try checkUsage()
    let venue = try await client.venue(id)
    if let logFile, let waypointFile {
      try await add(logFile, waypointFile, to: venue, with: client)
    } else if let forgotten {
      let beacon = try await client.beacon(forgotten.id(asking: client))
      try await client.resetRadioMap(of: beacon.id)
      try Output.standard.print("Forgot where \(beacon.title) was heard; walk past it again.")
    } else if isDeleting {
      try confirmation.confirm(deleting: "the survey of \(id)")
      try await client.deleteSurvey(of: id)
      try Output.standard.print("Deleted the survey of \(id).".terminalSafe)
    } else {
      let report = try await client.survey(of: id)
      try output.print(report) {
        guard report.readings == 0 else { return try report.print(for: venue) }
        Output.error.note("Nothing has been surveyed yet: give a scanner's log and its waypoints.")
      }
    }
  }

  private func checkUsage() throws {
    guard [logFile != nil, forgotten != nil, isDeleting].count(where: \.self) <= 1 else {
      throw UsageError("give only one of the files, --forget and --delete")
    }
    guard (logFile == nil) == (waypointFile == nil) else {
      throw UsageError("WAYPOINTS-FILE is missing")
    }
    guard logFile != nil || (!isDryRun && floor == nil) else {
      throw UsageError("--dry-run and --floor are for adding a walk, so give its two files")
    }
    guard logFile?.isStandardInput != true || waypointFile?.isStandardInput != true else {
      throw UsageError("only one of the files can be standard input")
    }
    guard longestGap > 0 else { throw UsageError("--max-gap must be above 0") }
    guard abs(clockOffset ?? 0) < 1e10 else { throw UsageError("--clock-offset is too large") }
  }

  private func add(
    _ logFile: InputFile, _ waypointFile: InputFile, to venue: Venue, with client: BeaconClient
  ) async throws {
    let log = try await ScannerLog.read(logFile, options: reading.options)
    let walk = try walk(in: waypointFile, of: venue, during: log.span)
    if clockOffset == nil, let offset = ClockCheck(log, walk).betterOffset {
      throw CommandFailure(Self.mismatch(of: log, and: walk, by: offset))
    }
    let placed = try place(log, on: walk)
    var totals = Totals(accepted: placed.count, refused: log.refused)
    totals.passedOver = log.readings.count + log.untimed - placed.count
    if !isDryRun {
      let receipt = try await client.report(placed.map(\.heard))
      (totals.accepted, totals.duplicates) = (receipt.accepted, receipt.duplicates)
      totals.refused += receipt.rejected.count
      for refusal in receipt.rejected {
        Output.error.note(
          "\(logFile): line \(placed[refusal.index].line): refused: \(refusal.reason)")
      }
    }
    try output.print(totals) {
      let others = [
        (totals.duplicates, "already there"), (totals.passedOver, "passed over"),
        (totals.refused, "refused"),
      ]
      let rest = others.filter { $0.0 > 0 }.map { "; \($0) \($1)" }.joined()
      let length = walk.legs.map(\.meters).reduce(0, +).asDistance
      try Output.standard.print(
        "\(isDryRun ? "Would add" : "Added") \(totals.accepted.counting("reading")) "
          + "along \(length)\(rest).")
    }
    if totals.refused > 0 { throw ExitStatus.partlyRefused }
  }

  private func walk(in file: InputFile, of venue: Venue, during span: ClosedRange<Date>?) throws
    -> SurveyWalk
  {
    guard isInPixels || venue.origin != nil else {
      throw CommandFailure(
        "venue \(id.quoted) has no origin to count metres from; if x and y are pixels, add --pixels"
      )
    }
    var walk = SurveyWalk(in: venue)
    walk.longestGap = .seconds(longestGap)
    let offset = clockOffset ?? 0
    let reader = WaypointReader(
      options: reading.options,
      during: span.map { ($0.lowerBound + offset)...($0.upperBound + offset) }
    ) { Output.error.note("\(file): warning: \($0)") }
    do {
      let waypoints = try reader.read(file.source)
      guard waypoints.count >= 2 else { throw FileError("a walk needs two waypoints or more") }
      for waypoint in waypoints {
        guard let floor = waypoint.floor ?? floor else {
          throw FileError("the floor is missing; give --floor, or a column", line: waypoint.line)
        }
        do throws(InvalidValue) {
          if isInPixels {
            try walk.mark(pixel: waypoint.point, floor: floor, at: waypoint.time)
          } else {
            try walk.mark(meters: waypoint.point, floor: floor, at: waypoint.time)
          }
        } catch {
          throw FileError(error.reason, line: waypoint.line)
        }
      }
    } catch let error as FileError {
      throw CommandFailure("\(file): \(error)")
    }
    return walk
  }

  /// The readings whose place is known. It says what becomes of the others.
  private func place(_ log: ScannerLog, on walk: SurveyWalk) throws -> [ScannerLog.Reading] {
    var placed: [ScannerLog.Reading] = []
    var omitted: [SurveyWalk.Omission: (count: Int, first: ScannerLog.Reading)] = [:]
    for reading in log.readings {
      let time = reading.time + (clockOffset ?? 0)
      do {
        var sighting = try walk.placing(reading.heard, at: time)
        sighting.observedAt = time
        placed.append(ScannerLog.Reading(line: reading.line, time: time, heard: sighting))
      } catch {
        omitted[error, default: (0, reading)].count += 1
      }
    }
    for (omission, group) in omitted.sorted(by: { $0.value.first.time < $1.value.first.time }) {
      Output.error.note(
        "passed over \(group.count.counting("reading")) \(omission), the first at "
          + "\(group.first.time.asTime) (line \(group.first.line))"
          + (omission == .gap ? "; --max-gap is \(longestGap) seconds" : ""))
    }
    if log.untimed > 0 {
      Output.error.note("passed over \(log.untimed.counting("reading")) without a time")
    }
    // Then the few slow stretches are in the wrong place too.
    guard omitted[.tooFast]?.count ?? 0 <= placed.count else {
      throw CommandFailure(
        "nothing was sent, since most of the walk is too fast to be one; "
          + (isInPixels ? "check the plan's scale" : "if x and y are pixels, add --pixels"))
    }
    guard !placed.isEmpty else {
      throw CommandFailure("no reading could be placed: \(Self.spans(of: log, and: walk))")
    }
    return placed
  }

  private static func mismatch(
    of log: ScannerLog, and walk: SurveyWalk, by offset: (seconds: Int, isZone: Bool)
  ) -> String {
    let (size, side) = (abs(offset.seconds), offset.seconds > 0 ? "behind" : "ahead of")
    let finding =
      offset.isZone
      ? "the log is \(String(format: "%d:%02d", size / 3_600, size / 60 % 60)) hours \(side) the "
        + "waypoints, as if in another time zone; name the zone of times that have none with "
        + "--time-zone, or give --clock-offset \(offset.seconds)"
      : "the log's clock seems about \(size.counting("second")) \(side) the waypoints', or the "
        + "files are of different walks; give the exact difference, as in --clock-offset "
        + "\(offset.seconds)"
    return "nothing was sent: \(finding), or --clock-offset 0 if the times are right "
      + "(\(spans(of: log, and: walk)))"
  }

  private static func spans(of log: ScannerLog, and walk: SurveyWalk) -> String {
    let spans = [log.span, walk.span].map { span in
      span.map { "from \($0.lowerBound.asTime) to \($0.upperBound.asTime)" } ?? ""
    }
    return "the log runs \(spans[0]), and the waypoints \(spans[1])"
  }
}
