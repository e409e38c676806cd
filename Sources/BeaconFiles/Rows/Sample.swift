import BeaconContract
import Foundation
import RestMapping

/// The first rows of a file, from which it is decided how to read them all.
struct Sample {
  static let size = 200

  private let rows: [Cells]
  private let options: ReadingOptions
  private let fields: Set<ImportField>

  /// `rows` is not empty.
  init(_ rows: [Cells], options: ReadingOptions) {
    self.rows = rows
    self.options = options
    fields = Set(ImportField.allCases.filter { field in rows.contains { $0.layout.has(field) } })
  }

  func columns(as kind: ReadingOptions.Kind) -> [Understanding.Column] {
    var columns: [Understanding.Column] = []
    var places: [String: Int] = [:]
    for cells in rows {
      let (row, layout) = (cells.row, cells.layout)
      let properties = Set(kind == .beacons ? Cells.propertyColumns(of: row, layout) : [])
      let fields = layout.fields(for: kind)
      for (position, header) in row.columns.map(\.name).enumerated() {
        if let place = places[header], columns[place].example != nil { continue }
        let field = fields.first { layout[$0] == position }
        let column = Understanding.Column(
          header: header,
          use: field?.rawValue ?? (properties.contains(position) ? "property" : "ignored"),
          example: row.cell(position).map { String($0.text.prefix(60)) })
        if let place = places[header] {
          columns[place] = column
        } else {
          places[header] = columns.count
          columns.append(column)
        }
      }
    }
    return columns
  }

  var kind: (ReadingOptions.Kind, reason: String) {
    if let kind = options.kind { return (kind, "you said so") }
    if options.position != nil { return (.sightings, "a gateway's position was given") }
    if !hasPosition, rows.contains(where: { $0.row.gateway != nil }) {
      return (.sightings, "they come from gateways")
    }
    if rows.contains(where: \.layout.isExport) { return (.beacons, "it is a registry's export") }
    if has("indoormark") { return (.beacons, "it is from OpenStreetMap") }
    if rows[0].row.list == "sightings" { return (.sightings, "their list has that name") }
    let ids = rows.compactMap { try? $0.identity() }
    let eachComesOnce = Set(ids).count == ids.count
    if eachComesOnce, describesDevices { return (.beacons, "it is an inventory of devices") }
    let hasTime = fields.contains(.time) || fields.contains(.date)
    if fields.contains(.rssi), hasTime { return (.sightings, "it has signal strengths and times") }
    if has("observedat") { return (.sightings, "it says when each was observed") }
    if hasPosition, ids.count >= 4, Set(ids).count * 2 <= ids.count {
      return (.sightings, "the same beacons come again and again")
    }
    if hasPosition, fields.isSuperset(of: [.rssi, .accuracy]) {
      return (.sightings, "it has signal strengths and accuracies")
    }
    if fields.contains(.floor) || fields.contains(.status) {
      return (.beacons, "it has floors or statuses")
    }
    if hasPosition, fields.contains(.advertisement) { return (.sightings, "it has advertisements") }
    if fields.contains(.rssi) {
      // A fleet's list may note how strong each beacon is. A gateway's lines also give a distance.
      return eachComesOnce && ids.count >= 5 && !hasPosition && !has("distance")
        ? (.beacons, "each comes once, with no position or time")
        : (.sightings, "it has signal strengths")
    }
    if hasPosition, !fields.contains(.name), hasTime || fields.contains(.accuracy) {
      return (.sightings, "it has \(hasTime ? "times" : "accuracies") and no names")
    }
    return (.beacons, "it has no signal strengths")
  }

  private var describesDevices: Bool {
    let words = ["firmware", "serial", "installed", "installation"]
    return rows.count > 1
      && rows[0].row.columns.contains { words.contains(where: $0.word.hasPrefix) }
  }

  private var hasPosition: Bool { rows.contains(where: \.layout.hasPosition) }

  private func has(_ word: String) -> Bool { rows.contains { $0.row.has(word) } }

  /// Stops at what would spoil every row, and warns of what might.
  func check(as kind: ReadingOptions.Kind, report: Report) throws {
    try checkMapping()
    let missing = options.unsaid.filter { !fields.contains($0) }
    if !missing.isEmpty, fields.isDisjoint(with: [.id, .advertisement]) {
      throw FileError(
        "no column holds the \(missing.map(\.rawValue).listed("or")); "
          + ImportField.advice(forMissing: missing))
    }
    if let refusal = rows.lazy.compactMap(\.hexadecimalRefusal).first { throw refusal }
    guard !options.ignoresPositions else { return }
    try checkPositionColumns(as: kind, report: report)
    try checkDegrees()
  }

  /// Whether the majors and minors are written as hexadecimal usually is, though without a letter.
  var mayBeHexadecimal: Bool {
    let numerals = rows.flatMap(\.numerals)
    return numerals.contains { $0.hasPrefix("0") && $0.count > 1 && !$0.hasPrefix("0x") }
      || (!numerals.isEmpty && numerals.allSatisfy { $0.count == 4 })
  }

  private func checkMapping() throws {
    for field in ImportField.allCases where !fields.contains(field) {
      guard let header = options.columns[field], !header.isEmpty else { continue }
      if field == .x || field == .y, options.venue == nil, !fields.contains(.venue) {
        throw FileError("x and y are a venue's metres; name it with --venue")
      }
      let names = rows[0].row.columns.prefix(30).map(\.name.quoted).joined(separator: ", ")
      throw FileError("--column names \(header.quoted), but the columns are \(names)")
    }
  }

  private func checkPositionColumns(as kind: ReadingOptions.Kind, report: Report) throws {
    if let cells = rows.first(where: { $0.point?.isAssumed == true }), let point = cells.point {
      try report.warn(
        "line \(cells.row.line): the pair \(cells.text(.point)?.quoted ?? "") was read as degrees, "
          + "\(point.isLatitudeFirst != options.swapsCoordinates ? "latitude" : "longitude") first; "
          + "--swap-coordinates reverses that, and --column point= leaves such pairs unread")
    }
    guard !hasPosition, options.position == nil else { return }
    if fields.contains(.latitude) != fields.contains(.longitude) {
      let missing = fields.contains(.latitude) ? "longitude" : "latitude"
      throw FileError("no column holds the \(missing); name one with --column \(missing)=HEADER")
    }
    if kind == .sightings, rows.contains(where: { $0.gateway != nil }) { return }
    func advice(_ x: [String], _ y: [String], mayBeMetres: Bool) -> String? {
      guard let x = column(withPartAmong: x), let y = column(withPartAmong: y) else { return nil }
      func flags(_ first: String, _ second: String) -> String {
        "--column \("\(first)=\(x)".shellWord) --column \("\(second)=\(y)".shellWord)"
      }
      let start =
        "\(x.quoted) and \(y.quoted) may be \(mayBeMetres ? "local metres" : "something else's"), "
        + "so they were not read as a position; "
      if mayBeMetres, options.venue != nil {
        return start + "to read them as the venue's, use \(flags("x", "y"))"
      }
      return start + (mayBeMetres ? "--venue names whose metres they are; " : "")
        + "to read them as degrees, use \(flags("longitude", "latitude"))"
    }
    let axes =
      advice(["longitude", "lon", "lng"], ["latitude", "lat"], mayBeMetres: false)
      ?? advice(["x"], ["y"], mayBeMetres: true)
    guard kind == .beacons else {
      throw FileError(
        "sightings need a position: "
          + (axes ?? "give a gateway's with --lat and --lon, name the columns with --column")
          + "; if the rows are beacons, use --as beacons")
    }
    if let axes, options.columns[.latitude] == nil { try report.warn(axes) }
  }

  /// The name of an unread column such as `x`, which may be in an object of its own.
  private func column(withPartAmong parts: [String]) -> String? {
    let row = rows[0].row
    var names = row.columns.map(\.name)
    for (column, cell) in zip(row.columns, row.cells) {
      names += cell.object?.map { "\(column.name).\($0.key)" } ?? []
    }
    return names.first { Vocabulary.parts(of: $0).contains(where: parts.contains) }
  }

  private func checkDegrees() throws {
    let points = rows.compactMap { cells in (try? cells.degrees()).map { (cells.row.line, $0) } }
    let wrong = points.filter { abs($1.latitude) > 90 || abs($1.longitude) > 180 }
    // A few wrong rows are refused one by one. Many put the others in doubt too.
    guard let (line, point) = wrong.first,
      wrong.count >= 10 || (wrong.count > 1 && wrong.count * 2 > points.count)
    else { return }
    let start = "latitude \(point.latitude), longitude \(point.longitude) is not on Earth, "
    guard points.allSatisfy({ abs($1.longitude) <= 90 && abs($1.latitude) <= 180 }) else {
      throw FileError(
        start + "nor are \(wrong.count - 1) more of the first \(points.count): these are not "
          + "WGS 84 degrees; convert them, or leave them unread with "
          + (fields.contains(.point)
            ? "--column point=" : "--column latitude= --column longitude="),
        line: line)
    }
    let advice = options.swapsCoordinates ? "leave out" : "use"
    throw FileError(start + "and the two look swapped; \(advice) --swap-coordinates", line: line)
  }
}
