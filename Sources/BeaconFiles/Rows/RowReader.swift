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
  private let venues: Venues

  private var sample: [Row] = []
  /// What came while the sample was gathered, so that events stay in the file's order.
  private var waiting: [(line: Int, event: FileEvent)] = []
  private var kind: ReadingOptions.Kind?
  private var tableLayout: Layout?
  private var firstLines = FirstLines()
  private var batteries = BatteryColumn([])
  private var passedOver: [(reason: Omission, count: Int, firstLine: Int)] = []
  /// Those whose sightings were put at the position given for one gateway.
  private var firstGateway: String?
  /// How each property was first spelled, by its name in lower case.
  private var spellings: [String: String] = [:]
  /// Looks through the rest of the file, and throws if that shows hexadecimal.
  var searchForHexadecimal: () throws -> Void = {}

  init(options: ReadingOptions, times: TimeReader, modified: Date?, report: Report) {
    self.options = options
    self.times = times
    self.modified = modified.map { min($0, Date()) }
    self.report = report
    venues = Venues(options: options)
  }

  func add(_ row: Row) throws {
    if let kind {
      let cells = cells(of: row)
      if let refusal = cells.hexadecimalRefusal { throw refusal }
      return try read(cells, as: kind)
    }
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
    if options.kind == .sightings { return passOver(.otherDevice, line: line) }
    if let field = entry.unreadPosition {
      let id = document["_id"]?.text ?? ""
      try report.warn(
        "line \(line): \(id.quoted) has no position, and is in no box, because its \(field.quoted) "
          + "holds something other than numbers", of: id, among: "such documents")
    }
    try send(.item(.document(document), line: line), line: line)
  }

  /// Takes what one geosubmit report holds.
  func add(_ sightings: [Result<Sighting, InvalidValue>], line: Int) throws {
    guard options.kind != .beacons else {
      throw FileError("geosubmit reports hold sightings; leave out --as beacons", line: line)
    }
    if sightings.isEmpty { passOver(.otherDevice, line: line) }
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

  /// Counts something that does not claim to be an iBeacon, or a hearing of one.
  func passOver(_ reason: Omission, line: Int) {
    guard let place = passedOver.firstIndex(where: { $0.reason == reason }) else {
      return passedOver.append((reason, 1, line))
    }
    passedOver[place].count += 1
  }

  /// A pipe may never end, so it says early on what it leaves out.
  func pause() throws {
    try endSample()
    for (reason, _, line) in passedOver where kind == nil && reason != .status {
      try report.warn("line \(line) is passed over, with any like it: \(reason.rawValue)")
    }
    try report.send(.pause)
  }

  /// Decides on the rows so far, and reads them.
  func endSample() throws {
    guard let row = sample.first else { return }
    if row.origin == .table { tableLayout = Layout(row.columns, rows: sample) }
    let first = sample
    var others = waiting[...]
    (sample, waiting) = ([], [])
    try venues.consider(first.map(unsettledCells), report: report)
    let (kind, reason) = Sample(first.map(cells), options: options).kind
    self.kind = kind
    let rows = first.map(cells)
    let sample = Sample(rows, options: options)
    try report.send(
      .understood(Understanding(kind: kind, reason: reason, columns: sample.columns(as: kind))))
    try sample.check(as: kind, report: report)
    if rows.count == Sample.size, sample.mayBeHexadecimal { try searchForHexadecimal() }
    batteries = BatteryColumn(rows)
    for text in rows.compactMap({ $0.timeText ?? $0.text(.lastSeen) }) { times.learn(from: text) }
    for cells in rows {
      while let other = others.first, other.line < cells.row.line {
        try report.send(others.removeFirst().event)
      }
      try read(cells, as: kind)
    }
    for other in others { try report.send(other.event) }
  }

  func finish() throws {
    try endSample()
    for (reason, count, line) in passedOver {
      let which = count == 1 ? "1 record, on line" : "\(count) records, the first on line"
      try report.warn("passed over \(which) \(line): \(reason.rawValue)")
    }
  }

  private func send(_ event: FileEvent, line: Int) throws {
    guard !sample.isEmpty else { return try report.send(event) }
    waiting.append((line, event))
    if waiting.count >= Sample.size { try endSample() }
  }

  private func cells(of row: Row) -> Cells {
    var layout = unsettledCells(of: row).layout
    venues.dropUnmeant(from: &layout, of: row, as: kind)
    return Cells(row: row, layout: layout, options: options)
  }

  private func unsettledCells(of row: Row) -> Cells {
    Cells(row: row, layout: tableLayout ?? Layout(row.columns, rows: [row]), options: options)
  }

  private func read(_ cells: Cells, as kind: ReadingOptions.Kind) throws {
    let line = cells.row.line
    guard !cells.isRemoval else { return passOver(.removal, line: line) }
    try cells.warnOfTies(as: kind, report: report)
    let item: FileEvent.Item
    do {
      if kind == .sightings {
        if let omission = cells.omission { return passOver(omission, line: line) }
        item = try completed(
          cells.sighting(times: times, batteries: batteries, venues: venues, report: report))
        if let gateway = cells.gateway, options.position != nil, try cells.degrees() == nil,
          cells[.x] == nil
        {
          try noteSharedPosition(of: gateway)
        }
      } else {
        var beacon = try cells.registration(times: times, venues: venues, report: report)
        if !cells.layout.isExport { respellProperties(of: &beacon) }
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

  private func noteSharedPosition(of gateway: String) throws {
    let first = firstGateway ?? gateway
    firstGateway = first
    guard gateway != first else { return }
    try report.warn(
      "the gateways \(first.quoted) and \(gateway.quoted) were both put at --lat and --lon; "
        + "without those flags, each counts where the registry has it", of: gateway,
      among: "gateways")
  }

  private func respellProperties(of beacon: inout Registration) {
    guard let properties = beacon.edit.properties.value else { return }
    for (name, _) in properties where spellings.count < 1_000 && spellings[name.lowercased()] == nil
    {
      spellings[name.lowercased()] = name
    }
    beacon.respellProperties { spellings[$0.lowercased()] }
  }

  private func completed(_ sighting: Sighting) throws -> FileEvent.Item {
    guard !options.ignoresPositions else { return .sighting(sighting) }
    var sighting = sighting
    if sighting.observedAt == nil {
      // A gateway hears the same thing day after day, and each time it is news.
      let isFromGateway = options.position != nil || sighting.gateway != nil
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
          ?? "the present time") + "; --column observed_at=HEADER names a column of times",
      about: "time")
  }
}

/// The line on which each beacon first came. A UUID is stored once, so a beacon takes two words.
private struct FirstLines {
  private var fleets: [BeaconID: UInt64] = [:]
  private var lines: [UInt64: UInt32] = [:]

  /// Notes the beacon, unless it came earlier: then this returns that line.
  mutating func earlierLine(of id: BeaconID, orNote line: Int) -> Int? {
    let fleet = fleets[id.firstOfFleet] ?? UInt64(fleets.count)
    fleets[id.firstOfFleet] = fleet
    let key = fleet << 32 | UInt64(id.major) << 16 | UInt64(id.minor)
    if let earlier = lines[key] { return Int(earlier) }
    lines[key] = UInt32(clamping: line)
    return nil
  }
}
