/// A venue's surveys, made ready to locate phones. It depends only on the set of their readings.
package struct VenueModel: Sendable {
  package let venue: String
  /// By the floors' names. Replace one to realign its floor.
  package var frames: [String: FloorFrame]
  /// Nil if the survey is too small to tell, and in a model that was read from bytes.
  package let accuracy: MeasuredAccuracy?

  let field: SignalField
  private let radiusFactor: Double
  private let maps: [Transmitter: RadioMap]
  private let cells: [SurveyCell: Int]

  /// This takes up to some seconds, since it also locates stretches of the survey.
  package init(venue: String, survey: Survey, frames: [String: FloorFrame]) {
    let grid = CellGrid(survey.cells.keys)
    let trials = Trials(survey, grid: grid)
    (self.venue, self.frames) = (venue, frames)
    (maps, cells) = (survey.maps, survey.cells)
    field = SignalField(maps: maps, grid: grid)
    (radiusFactor, accuracy) = (trials.radiusFactor, trials.accuracy)
  }

  package var deviceCount: Int { maps.count }
  package var readingCount: Int { cells.values.reduce(0, +) }

  func fix(from filter: WalkFilter) -> Fix? {
    guard let (point, spread) = filter.guess(in: field.grid),
      let (floor, frame) = frames.first(where: { FloorPoint.floor(named: $0.key) == point.floor })
    else { return nil }
    let (longitude, latitude) = frame.position(of: point)
    let radius = spread * radiusFactor * frame.scale(at: point)
    return Fix(
      longitude: longitude, latitude: latitude, accuracy: radius.rounded(per: 10),
      storey: Storey(venue: venue, floor: floor))
  }
}

// MARK: - Coverage

/// One surveyed cell of a floor.
package struct CoveredCell: Sendable {
  package let center: FloorFrame.Position
  /// Its side.
  package let meters: Double
  package let readings: Int
  /// How many devices are commonly heard there.
  package let devices: Int
  /// It has too few readings around it, or too few devices, to locate a phone well.
  package let isThin: Bool
}

extension VenueModel {
  private static let (leastReadingsNearby, nearbyMeters, leastDevices) = (20, 5.0, 3)

  package func coverage(ofFloor name: String) -> [CoveredCell] {
    guard let frame = frames[name] else { return [] }
    let (floor, grid, devices) = (FloorPoint.floor(named: name), field.grid, field.audibleCounts)
    return grid.cells.indices.compactMap { index in
      guard grid.cells[index].floor == floor, let readings = cells[grid.cells[index]] else {
        return nil
      }
      let center = grid.cells[index].center
      var nearby = 0
      grid.forEachCell(within: Self.nearbyMeters, of: center) { other, _ in
        nearby += cells[grid.cells[other]] ?? 0
      }
      return CoveredCell(
        center: frame.position(of: center),
        meters: (SurveyCell.meters * frame.scale(at: center)).rounded(per: 100),
        readings: readings, devices: devices[index],
        isThin: nearby < Self.leastReadingsNearby || devices[index] < Self.leastDevices)
    }
  }
}

// MARK: - The form that a phone downloads

// A version, the venue, the radius factor, and then the frames, the cells and the maps, each list
// after its length. It holds no walk, time, key or count of a cell's readings.
extension VenueModel {
  private static let version: UInt8 = 1

  package var bytes: [UInt8] {
    var bytes = [Self.version]
    bytes.append(block: Array(venue.utf8))
    bytes.append(varying: radiusFactor.bitPattern)
    bytes.append(varying: UInt64(frames.count))
    for (name, frame) in frames.sorted(by: { $0.key < $1.key }) {
      bytes.append(block: Array(name.utf8))
      for number in frame.numbers { bytes.append(varying: number.bitPattern) }
    }
    bytes.append(varying: UInt64(cells.count))
    var previous: UInt64 = 0
    for cell in cells.keys.sorted() {
      bytes.append(varying: cell.bits - previous)
      previous = cell.bits
    }
    bytes.append(varying: UInt64(maps.count))
    for (transmitter, map) in maps.sorted(by: { $0.key < $1.key }) {
      bytes.append(varying: transmitter.identity)
      bytes.append(varying: transmitter.address)
      bytes.append(block: map.bytes)
    }
    return bytes
  }

  /// A model that gives the very answers of the one that wrote the bytes.
  package init(bytes: [UInt8]) throws {
    var reader = try ByteReader(bytes, holding: "model of a venue", version: Self.version)
    venue = String(decoding: try reader.block(), as: UTF8.self)
    radiusFactor = try reader.number(in: 0...1e6)
    frames = [:]
    for _ in 0..<(try reader.count()) {
      let name = String(decoding: try reader.block(), as: UTF8.self)
      frames[name] = FloorFrame(numbers: try (0..<6).map { _ in try reader.number(in: -1e6...1e6) })
      try reader.require(frames[name] != nil, "a floor has no area")
    }
    var (cells, maps) = ([SurveyCell: Int](), [Transmitter: RadioMap]())
    var previous: SurveyCell?
    for _ in 0..<(try reader.count()) {
      let cell = try reader.cell(after: previous)
      (cells[cell], previous) = (1, cell)
    }
    for _ in 0..<(try reader.count()) {
      let transmitter = Transmitter(hashed: try reader.word(), address: try reader.word())
      maps[transmitter] = try RadioMap(bytes: reader.block())
    }
    try reader.require(reader.isAtEnd, "it goes on after its end")
    (self.maps, self.cells, accuracy) = (maps, cells, nil)
    field = SignalField(maps: maps, grid: CellGrid(cells.keys))
  }
}
