import BeaconContract
import RestMapping

/// One record of a file, before its cells have been understood.
struct Row {
  enum Origin {
    case table, json, couchDB
    /// Rewritten by a `GatewaySource`, so that its numbers are decimal.
    case gateway
  }

  let line: Int
  var columns: [Column]
  /// May be fewer than the columns. A table's are all strings.
  var cells: [JSONValue]
  var origin: Origin
  /// The name of the JSON list that it is in.
  var list: String?
  /// The gateway that its topic or message names.
  var gateway: String?

  mutating func append(_ column: Column, _ cell: JSONValue) {
    columns.append(column)
    cells.append(cell)
  }

  /// Nil for a cell that is absent or blank.
  func cell(_ column: Int?) -> JSONValue? {
    guard let column, column < cells.count, !cells[column].isBlank else { return nil }
    return cells[column]
  }

  func has(_ word: String) -> Bool { columns.contains { $0.word == word } }

  /// Whether it is a beacon's record, rather than something around or beside one.
  func hasIdentity(_ options: ReadingOptions, isElement: Bool = true) -> Bool {
    let fields = fields
    if fields.contains(.id) || fields.contains(.advertisement) { return true }
    if fields.contains(.minor) { return fields.contains(.uuid) || isElement || options.uuid != nil }
    guard options.minor != nil, !ownFields.isDisjoint(with: [.uuid, .major]) else { return false }
    return !cells.contains { cell in
      cell[0]?.object?.contains { ["major", "minor"].contains($0.key.lowercased()) } == true
    }
  }

  /// The fields that have a value.
  var fields: Set<ImportField> { fields(includingInherited: true) }
  var ownFields: Set<ImportField> { fields(includingInherited: false) }

  private func fields(includingInherited: Bool) -> Set<ImportField> {
    var fields: Set<ImportField> = []
    for (column, cell) in zip(columns, cells)
    where !cell.isBlank && (includingInherited || !column.isInherited) {
      for meaning in column.meanings where !meaning.needsProof || meaning.field.recognizes(cell) {
        fields.insert(meaning.field)
      }
    }
    return fields
  }
}

/// Which column holds each field.
struct Layout {
  private var positions = [Int?](repeating: nil, count: ImportField.allCases.count)
  /// Columns that were named just as well as the one chosen for a field.
  private(set) var ties: [(field: ImportField, column: Int)] = []
  /// Whether this export came from the OGC collection, where each property is a column.
  private(set) var isLayer = false
  /// Whether the rows are iOS's, whose `accuracy` is the range to the beacon.
  private(set) var isRanging = false

  /// `rows` give the proof that a doubtful name needs.
  init(_ columns: [Column], rows: [Row]) {
    choose(among: columns, rows: rows, preferringOwnNames: false)
    if let range = CoreLocation.rangeColumn(in: self, columns) {
      var others = columns
      others[range].meanings = []
      (positions[ImportField.accuracy.index], isRanging) = (nil, true)
      choose(among: others, rows: rows, preferringOwnNames: false)
    }
    guard isExport else { return }
    // Beside a registry's own columns, even empty ones, a similar name is an owner's property.
    choose(among: columns, rows: rows, preferringOwnNames: true)
    isLayer = columns.contains { $0.name == "heard_longitude" }
    guard isLayer else { return }
    for field in [.properties] + (has(.point) ? [ImportField.latitude, .longitude] : []) {
      guard let column = self[field].map({ columns[$0] }), !column.isMapped else { continue }
      positions[field.index] = nil
    }
  }

  private mutating func choose(among columns: [Column], rows: [Row], preferringOwnNames: Bool) {
    var best = [(rank: Int, ofName: Int)](repeating: (.max, .max), count: positions.count)
    ties = []
    for (position, column) in columns.enumerated() {
      // In JSON, a null leaves the field to another member or to a parent.
      let isNull = rows.count == 1 && rows[0].origin != .table && rows[0].cell(position) == nil
      func holds(_ field: ImportField) -> Bool {
        rows.contains { $0.cell(position).map(field.recognizes) == true }
      }
      for meaning in column.meanings {
        let field = meaning.field
        let isOwn = preferringOwnNames && column.name == field.rawValue && !meaning.needsProof
        let rank = isOwn ? Vocabulary.Rank.own : meaning.rank + (isNull ? 10_000 : 0)
        let isTie = meaning.rank == best[field.index].ofName
        guard isTie || rank < best[field.index].rank, !meaning.needsProof || holds(field) else {
          continue
        }
        // A whole identity may stand under `uuid` or `beaconName`.
        if field != .id, column.meanings.contains(where: { $0.field == .id }), holds(.id) {
          continue
        }
        guard rank < best[field.index].rank else {
          ties.append((field, position))
          continue
        }
        if isTie, let former = self[field] {
          ties.append((field, former))
        } else {
          ties.removeAll { $0.field == field }
        }
        (positions[field.index], best[field.index]) = (position, (rank, meaning.rank))
      }
    }
  }

  subscript(field: ImportField) -> Int? { positions[field.index] }

  func has(_ field: ImportField) -> Bool { self[field] != nil }

  /// Leaves the field's column to be a property, or to be ignored.
  mutating func drop(_ field: ImportField) {
    guard has(field) else { return }
    positions[field.index] = nil
    ties.removeAll { $0.field == field }
  }

  var hasPosition: Bool {
    has(.point) || (has(.latitude) && has(.longitude)) || (has(.x) && has(.y))
  }

  /// Whether the rows are a registry's own, which tell surveyed positions from estimated ones.
  var isExport: Bool {
    has(.source) || has(.stamp) || (has(.sightings) && has(.status) && has(.name))
  }

  /// The fields that count for a kind of row. Other columns are properties, or are ignored.
  func fields(for kind: ReadingOptions.Kind) -> [ImportField] {
    switch kind {
    case .beacons: isExport ? Self.exported : Self.owned
    case .sightings: Self.heard + (has(.scanAge) ? [.scanAge, .fixAge, .speed] : [])
    }
  }

  private static let common =
    ImportField.identity + [.id, .advertisement, .latitude, .longitude, .point, .x, .y]
  private static let owned = common + ImportField.ofBeacons.filter(\.field.isOwners).map(\.column)
  private static let exported = common + ImportField.ofBeacons.map(\.column) + [.stamp]
  private static let heard =
    common + [.name, .rssi, .accuracy, .txPower, .time, .date, .lastSeen, .untimed, .mac]
    + [.battery, .voltage, .gateway, .presence, .venue, .floor]
}
