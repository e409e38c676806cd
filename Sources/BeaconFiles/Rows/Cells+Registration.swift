package import BeaconContract
import Foundation
import RestMapping

extension Registration {
  /// Makes `room` the `Room` that is known already, unless this beacon is given both.
  package mutating func respellProperties(as known: (String) -> String?) {
    guard let given = edit.properties.value else { return }
    var properties = JSONObject()
    for (name, value) in given {
      let spelling = known(name) ?? name
      properties[given[spelling] == nil && properties[spelling] == nil ? spelling : name] = value
    }
    edit.properties = .set(properties)
  }
}

extension Cells {
  /// A blank cell leaves what the registry has, so that a file with few columns erases nothing.
  func registration(times: TimeReader, venues: Venues, report: Report) throws -> Registration {
    let id = try identity()
    if isWaypoint, id.major == 0 || id.minor == 0 {
      throw InvalidValue("a waypoint with a major or minor of 0 stands for many beacons")
    }
    let place = try venues.place(of: self)
    // Apps store 0,0 for a beacon that they have not placed.
    let coordinate = place.coordinate.flatMap { $0.isNullIsland ? nil : $0 }
    let status = text(.status).flatMap(Beacon.Status.init(spelled:))
    var beacon = Beacon(id: id)
    (beacon.coordinate, beacon.source) = (coordinate, .surveyed)
    beacon.properties = try properties(hasStatus: status != nil)
    var denied: [BeaconField] = []
    for (field, column) in ImportField.ofBeacons where field.isOwners || layout.isExport {
      // A stranger's `Mobile` may hold phone numbers.
      if field.kind == .boolean, !layout.isExport, let text = text(column),
        Self.truth(of: text) == nil,
        let index = layout[column]
      {
        beacon.properties[row.columns[index].name] = .string(text)
        continue
      }
      guard field != .status,
        let value = try value(of: field, in: column, times: times, report: report)
      else { continue }
      beacon[field] = value
      if value == .boolean(false) { denied.append(field) }
    }
    if layout.isLayer { beacon.heardAt = try layersHeardAt() }
    (beacon.venue, beacon.floor) = (place.venue, place.floor)
    // An export's estimate stays one, and those are sent in degrees.
    let isEstimate = beacon.source == .estimated
    if isEstimate, let point = place.point {
      beacon.coordinate = try venues.coordinate(of: point, in: place.venue)
    }
    var registration = Registration(copying: beacon)
    if !isEstimate { registration.edit.point = place.point }
    registration.edit.status = status.map { .set($0) } ?? .keep
    // A row leaves out what is false, but a cell that says so is an edit.
    for field in denied { registration.edit[field] = .set(.boolean(false)) }
    try registration.observed?.validate()
    registration.stamp = try text(.stamp).map { try ExportStamp(parsing: $0) }
    if status == nil, let word = text(.status) {
      try report.warn(
        "line \(row.line): status \(word.quoted) is not planned, active or retired, so it is "
          + "kept as a property; a new beacon with it is active",
        of: word.lowercased(), among: "unknown statuses")
    }
    return registration
  }

  private static func truth(of text: String) -> Bool? {
    ["yes": true, "1": true, "true": true, "no": false, "0": false, "false": false][
      text.lowercased()]
  }

  private func value(
    of field: BeaconField, in column: ImportField, times: TimeReader, report: Report
  ) throws -> FieldValue? {
    if field.isText { return try label(column).map(FieldValue.text) }
    guard let text = text(column) else { return nil }
    switch field.kind {
    case .text, .label, .choice: return try field.value(parsing: text.lowercased())
    case .boolean:
      return field.isOwners
        ? try Self.truth(of: text).map(FieldValue.boolean) ?? field.value(parsing: text) : nil
    case .number: return try decimal(column).map(FieldValue.number)
    case .integer:
      // A count may have a mark between its thousands, and a measure a fraction.
      return try (field.unit == nil ? NumberCell.whole(text, of: column) : rounded(column)).map(
        FieldValue.integer)
    case .time: return .time(try times.date(text, line: row.line, report: report))
    case .flags:
      let words = self[column]?.array?.map(\.text) ?? text.components(separatedBy: " ")
      return .flags(words.map(Beacon.Flag.init(rawValue:)))
    case .point:
      return try self[column].flatMap { PointCell($0, header: "lonlat") }
        .map { .point(try Coordinate(longitude: $0.longitude, latitude: $0.latitude)) }
    case .object: return nil
    }
  }

  func label(_ field: ImportField) throws(InvalidValue) -> String? {
    guard let column = layout[field], column < row.cells.count else { return nil }
    let label: String
    if layout.isExport, let exact = row.cells[column].string {
      label = row.origin == .table ? SpreadsheetText.unguarded(exact) : exact
    } else {
      let cell = row.cells[column]
      let inner = ["name", "label", "number", "level"].lazy.compactMap { cell[$0] }.first ?? cell
      guard inner != .null, inner.object == nil, inner.array == nil else { return nil }
      label = field == .floor ? Self.floor(inner.text) : inner.text
    }
    try label.checkAsLabel(field.rawValue)
    return label.isEmpty ? nil : label
  }

  /// A floor is text, but a spreadsheet or data frame makes `2.0` of `2`.
  private static func floor(_ text: String) -> String {
    let text = text.replacingOccurrences(of: "\u{2212}", with: "-")
    let parts = text.split(omittingEmptySubsequences: false) { $0 == "." || $0 == "," }
    if parts.count == 2, Int(parts[0]) != nil, ["0", "00"].contains(parts[1]) {
      return String(parts[0])
    }
    return text.meansNothing && text != "-" ? "" : text
  }

  /// The columns that hold no field of a beacon.
  static func propertyColumns(of row: Row, _ layout: Layout) -> [Int] {
    let used = Set(layout.fields(for: .beacons).compactMap { layout[$0] })
    let derived = derivedColumns(of: row, layout)
    return row.columns.indices.filter {
      !used.contains($0) && !row.columns[$0].isInherited && !derived.contains(row.columns[$0].word)
    }
  }

  /// What a registry or `beacon` works out and adds to a list, which is nobody's property.
  private static func derivedColumns(of row: Row, _ layout: Layout) -> [String] {
    guard layout.isExport else { return [] }
    let common = ["id", "source"]
    if layout.isLayer { return common + ["fid", "heardlongitude", "heardlatitude"] }
    return common + ["bbox", "distance"] + (row.has("problems") ? ["problems", "why"] : [])
  }

  private func properties(hasStatus: Bool) throws(InvalidValue) -> JSONObject {
    var columns = Self.propertyColumns(of: row, layout)
    // A vendor's own states, such as `offline`, are worth keeping.
    if !hasStatus, let column = layout[.status], let text = text(.status) {
      guard !layout.isExport else {
        throw InvalidValue("status \(text.quoted) is not planned, active or retired")
      }
      columns.append(column)
    }
    var properties = JSONObject()
    if let column = layout[.properties], let cell = row.cell(column) {
      let written = cell.string.flatMap { try? JSONNode(parsing: Array($0.utf8)) }?.value
      if let object = (written ?? cell).object {
        properties = object
      } else if layout.isExport {
        throw InvalidValue("properties \(cell.text.quoted) is not a JSON object")
      } else {
        columns.append(column)
      }
    }
    for column in columns {
      guard let cell = row.cell(column) else { continue }
      let name = row.columns[column].name
      if layout.isExport, name.hasPrefix(PropertyColumns.prefix), let text = cell.string {
        let own = name.dropping(PropertyColumns.prefix)
        properties[own] = SpreadsheetText.value(
          of: SpreadsheetText.unguarded(text), replacing: properties[own])
        continue
      }
      properties[layout.isLayer ? name.dropping("properties_") : name] =
        row.origin == .table ? .string(cell.text) : cell
    }
    return properties
  }

  private func layersHeardAt() throws -> Coordinate? {
    let degrees = ["heard_longitude", "heard_latitude"].map { name in
      row.cell(row.columns.firstIndex { $0.name == name }).flatMap { NumberCell.decimal($0.text) }
    }
    return try Coordinate(optionalLongitude: degrees[0], latitude: degrees[1])
  }
}
