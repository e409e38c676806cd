import BeaconContract
import Foundation
import RestMapping

/// Makes sightings or beacons of the rows of any format, once the first few have shown which.
final class RowReader {
  private let options: ReadingOptions
  private let times: TimeReader
  private let modified: Date?
  private let started = Date()
  private let report: Report

  private var sample: [Row] = []
  /// What came while the sample was gathered, so that events stay in the file's order.
  private var waiting: [(line: Int, event: FileEvent)] = []
  private var kind: ReadingOptions.Kind?
  private var tableLayout: Layout?
  private var firstLines = FirstLines()
  private var passedOver = 0

  init(options: ReadingOptions, times: TimeReader, modified: Date?, report: Report) {
    self.options = options
    self.times = times
    self.modified = modified.map { min($0, Date()) }
    self.report = report
  }

  func add(_ row: Row) throws {
    if let kind { return try read(cells(of: row), as: kind) }
    sample.append(row)
    if sample.count >= Sample.size { try endSample() }
  }

  /// Takes a CouchDB document, or else the beacon or sighting in `row` if that has an identity.
  func add(_ entry: CouchDBEntry, as row: Row?, line: Int) throws {
    guard let document = entry.document else { return }
    if entry.hadAttachments {
      try report.warn("attachments are not stored, so they were left out of their documents")
    }
    if let row, (try? cells(of: row).identity()) != nil { return try add(row) }
    if options.kind == .sightings { return passOver() }
    try send(.item(.document(document), line: line), line: line)
  }

  /// Takes what one geosubmit report holds.
  func add(_ sightings: [Result<Sighting, InvalidValue>], line: Int) throws {
    guard options.kind != .beacons else {
      throw FileError("geosubmit reports hold sightings; leave out --as beacons", line: line)
    }
    if sightings.isEmpty { passOver() }
    for sighting in sightings {
      do {
        try send(.item(completed(sighting.get()), line: line), line: line)
      } catch let error as InvalidValue {
        try refuse(error.reason, line: line)
      }
    }
  }

  func refuse(_ reason: String, line: Int) throws {
    try send(.refusal(reason, line: line), line: line)
  }

  /// Counts something that does not claim to be an iBeacon.
  func passOver() {
    passedOver += 1
  }

  /// Decides on the rows so far, and reads them.
  func endSample() throws {
    guard let first = sample.first else { return }
    if first.origin == .table { tableLayout = Layout(first.columns, rows: sample) }
    let rows = sample.map(cells)
    var others = waiting[...]
    (sample, waiting) = ([], [])
    let sample = Sample(rows, options: options)
    let understanding = sample.understanding
    kind = understanding.kind
    try report.send(.understood(understanding))
    try sample.check(as: understanding.kind, report: report)
    for text in rows.compactMap(\.timeText) { times.learn(from: text) }
    for cells in rows {
      while let other = others.first, other.line < cells.row.line {
        try report.send(others.removeFirst().event)
      }
      try read(cells, as: understanding.kind)
    }
    for other in others { try report.send(other.event) }
  }

  func finish() throws {
    try endSample()
    if passedOver > 0 {
      try report.warn("records that hold no iBeacon were passed over: \(passedOver)")
    }
  }

  private func send(_ event: FileEvent, line: Int) throws {
    guard !sample.isEmpty else { return try report.send(event) }
    waiting.append((line, event))
    if waiting.count >= Sample.size { try endSample() }
  }

  private func cells(of row: Row) -> Cells {
    Cells(row: row, layout: tableLayout ?? Layout(row.columns, rows: [row]), options: options)
  }

  private func read(_ cells: Cells, as kind: ReadingOptions.Kind) throws {
    let line = cells.row.line
    guard !cells.isRemoval else { return passOver() }
    try cells.warnOfTies(as: kind, report: report)
    let item: FileEvent.Item
    do {
      if kind == .sightings {
        guard !cells.isAnotherKindOfDevice else { return passOver() }
        item = try completed(cells.sighting(times: times, report: report))
      } else {
        let beacon = try cells.registration(times: times, report: report)
        if let first = firstLines.earlierLine(of: beacon.id, orNote: line) {
          return try report.send(.repeated(beacon.id, line: line, firstLine: first))
        }
        let keepsExisting = options.keepsExisting || cells.row.origin == .couchDB
        item = keepsExisting ? .beaconIfNew(beacon) : .beacon(beacon)
      }
    } catch let error as InvalidValue {
      return try report.send(.refusal(error.reason, line: line))
    }
    try report.send(.item(item, line: line))
  }

  private func completed(_ sighting: Sighting) throws -> FileEvent.Item {
    var sighting = sighting
    if sighting.observedAt == nil {
      // A gateway hears the same thing day after day, and each time it is news.
      let isFromGateway = options.position != nil
      sighting.isUntimed = !isFromGateway
      sighting.observedAt = modified ?? (isFromGateway ? Date() : started)
      if !isFromGateway || modified != nil { try mentionGuessedTime() }
    }
    try sighting.validate()
    return .sighting(sighting)
  }

  private func mentionGuessedTime() throws {
    try report.warn(
      "sightings without a time were given "
        + (modified.map { "the file's modification time, \(ISO8601.string(from: $0))" }
          ?? "the present time"),
      about: "time")
  }
}
