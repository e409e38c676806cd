import BeaconContract
import Foundation
import RestMapping

/// One row, read field by field.
struct Cells {
  let row: Row
  let layout: Layout
  let options: ReadingOptions

  subscript(field: ImportField) -> JSONValue? { row.cell(layout[field]) }

  /// Nil also for words such as `NULL` and `N/A`.
  func text(_ field: ImportField) -> String? {
    guard let column = layout[field], column < row.cells.count else { return nil }
    let text = row.cells[column].text
    return text.meansNothing ? nil : text
  }

  func decimal(_ field: ImportField) throws(InvalidValue) -> Double? {
    guard let text = text(field) else { return nil }
    let isAngle = field == .latitude || field == .longitude
    let value =
      isAngle
      ? NumberCell.degrees(text, of: field) : NumberCell.decimal(withoutThousandsMark(text))
    guard let value else { throw InvalidValue("\(field.rawValue) \(text.quoted) is not a number") }
    return value
  }

  /// `1,200` is over a thousand where the latitude has a decimal point, and `1.200` the other way.
  private func withoutThousandsMark(_ text: String) -> String {
    guard row.origin == .table, text.utf8.count > 4,
      let (head, mark, tail) = NumberCell.groups(text),
      self.text(.latitude)?.contains(mark == "," ? "." : ",") == true
    else { return text }
    return head + tail
  }

  /// Gateways average their readings, and so give fractions.
  func rounded(_ field: ImportField) throws(InvalidValue) -> Int? {
    guard let value = try decimal(field) else { return nil }
    guard abs(value) < 1e15 else { throw InvalidValue("\(field.rawValue) \(value) is too large") }
    return Int(value.rounded())
  }

  func identity() throws(InvalidValue) -> BeaconID {
    if self[.minor] == nil {
      if let frame = try advertisement() { return frame.beacon }
      if let text = text(.id) {
        guard let id = SpelledID(text) else { return try BeaconID(parsing: text) }
        return BeaconID(
          uuid: id.uuid, major: try part(.major, id.major), minor: try part(.minor, id.minor))
      }
    }
    let uuid: UUID
    if let text = text(.uuid) {
      uuid = if let spelled = UUID(spelled: text) { spelled } else { try UUID(parsing: text) }
    } else if let known = options.uuid ?? text(.id).flatMap(SpelledID.init)?.uuid {
      uuid = known
    } else {
      throw InvalidValue("uuid is missing")
    }
    return BeaconID(
      uuid: uuid, major: try part(.major, or: options.major),
      minor: try part(.minor, or: options.minor))
  }

  func advertisement() throws(InvalidValue) -> Advertisement? {
    guard let text = text(.advertisement) else { return nil }
    return try Advertisement(hex: text)
  }

  private func part(_ field: ImportField, or given: UInt16?) throws(InvalidValue) -> UInt16 {
    if let text = text(field) {
      guard case .number(let exact) = self[field], !isHexadecimal else {
        return try part(field, text)
      }
      guard let whole = exact.int else {
        throw InvalidValue("\(field.rawValue) \(text.quoted) is not a whole number")
      }
      return try part(field, "\(whole)")
    }
    guard let given else { throw InvalidValue("\(field.rawValue) is missing") }
    return given
  }

  private func part(_ field: ImportField, _ text: String) throws(InvalidValue) -> UInt16 {
    let number =
      try isHexadecimal
      ? NumberCell.hexadecimal(text, of: field) : NumberCell.whole(text, of: field)
    guard let part = UInt16(exactly: number) else {
      throw InvalidValue("\(field.rawValue) \(number) is outside 0 to 65535")
    }
    return part
  }

  private var isHexadecimal: Bool { options.isHexadecimal && row.origin != .gateway }

  /// The major and minor as text, where they may be in a base that nobody has named.
  var numerals: [String] {
    guard !options.isHexadecimal else { return [] }
    if self[.minor] == nil, let id = text(.id).flatMap(SpelledID.init) {
      return [id.major, id.minor]
    }
    return [self[.major], self[.minor]].compactMap { $0?.string?.trimmed }
  }

  /// One such number puts all in doubt, since `0100` may then be 256.
  var hexadecimalRefusal: FileError? {
    guard let text = numerals.first(where: NumberCell.showsHexadecimal) else { return nil }
    var error = FileError(
      "the major or minor \(text.quoted) is hexadecimal; if all are, use --hex, or else correct it",
      line: row.line)
    error.doubtsEarlierRows = true
    return error
  }

  /// The position in one cell, unless columns of their own say it more surely.
  var point: PointCell? {
    guard let column = layout[.point], let cell = row.cell(column),
      let point = PointCell(cell, header: row.columns[column].word)
    else { return nil }
    return point.isAssumed && self[.latitude] != nil ? nil : point
  }

  /// The two numbers, before their range is checked.
  func degrees() throws(InvalidValue) -> (longitude: Double, latitude: Double)? {
    let pair: (longitude: Double, latitude: Double)
    if let point {
      pair = (point.longitude, point.latitude)
    } else {
      switch (try decimal(.longitude), try decimal(.latitude)) {
      case (let longitude?, let latitude?): pair = (longitude, latitude)
      case (nil, nil):
        guard let text = text(.point) else { return nil }
        throw InvalidValue("the position \(text.quoted) is not a point")
      case (nil, _): throw InvalidValue("there is a latitude but no longitude")
      case (_, nil): throw InvalidValue("there is a longitude but no latitude")
      }
    }
    return options.swapsCoordinates ? (pair.latitude, pair.longitude) : pair
  }

  func coordinate() throws(InvalidValue) -> Coordinate? {
    guard let (longitude, latitude) = try degrees() else { return nil }
    do {
      return try Coordinate(longitude: longitude, latitude: latitude)
    } catch {
      guard (try? Coordinate(longitude: latitude, latitude: longitude)) != nil else { throw error }
      throw InvalidValue("\(error); if the two are swapped throughout, use --swap-coordinates")
    }
  }

  /// When it was heard, from one column or from a date beside a time of day.
  var timeText: String? {
    guard let time = text(.time) else { return text(.date) }
    guard let date = text(.date), time.utf8.prefix(3).contains(UInt8(ascii: ":")) else {
      return time
    }
    return "\(date) \(time)"
  }

  func warnOfTies(as kind: ReadingOptions.Kind, report: Report) throws {
    for (field, column) in layout.ties where layout.fields(for: kind).contains(field) {
      let names = [layout[field] ?? column, column].map { row.columns[$0].name.quoted }
      try report.warn(
        "\(names.listed("and")) could each be the \(field.rawValue), and the first was taken; "
          + "--column \(field.rawValue)=HEADER chooses",
        of: names.sorted().joined(), among: "columns that share a name")
    }
  }

  /// Whether this is the line that `beacon watch` prints for a beacon that has gone.
  var isRemoval: Bool {
    row.origin == .json && row.columns.count == 2 && row.columns[1].name == "removed"
      && row.cell(1) == true
  }

  /// Whether this is one of OwnTracks' regions, which have the fields of a beacon.
  var isWaypoint: Bool {
    row.origin != .table
      && zip(row.columns, row.cells).contains { $0.name == "_type" && $1 == "waypoint" }
  }
}
