/// How far a venue has been surveyed, and how well that locates a phone.
public struct SurveyReport: Hashable, Codable, Sendable {
  /// One surveyed floor.
  public struct Floor: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case cells
      case name = "floor"
      case thinCells = "thin_cells"
    }

    /// The floor's name.
    public let name: String
    /// How many of its cells have readings.
    public let cells: Int
    /// How many of those are thin.
    public let thinCells: Int

    package init(name: String, coverage: Coverage) {
      (self.name, cells, thinCells) = (
        name, coverage.cells.count, coverage.cells.count(where: \.isThin)
      )
    }
  }

  /// Measured by locating minutes of the survey with maps that leave them out.
  public struct Accuracy: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case scans
      case medianError = "median_error"
      case error95 = "error_95"
      case medianRadius = "median_radius"
      case rightFloor = "right_floor"
    }

    /// How many scans of two seconds were located.
    public let scans: Int
    /// In metres.
    public let medianError: Double
    /// The metres that 95 errors in 100 stay within.
    public let error95: Double
    /// The median `accuracy` of the answers, in metres.
    public let medianRadius: Double
    /// The share of scans on the right floor, from 0 to 1.
    public let rightFloor: Double

    package init(
      scans: Int, medianError: Double, error95: Double, medianRadius: Double, rightFloor: Double
    ) {
      (self.scans, self.medianError, self.error95) = (scans, medianError, error95)
      (self.medianRadius, self.rightFloor) = (medianRadius, rightFloor)
    }
  }

  /// How many sightings have trained it.
  public let readings: Int
  /// How many devices have a radio map.
  public let devices: Int
  /// From the lowest up.
  public let floors: [Floor]
  /// Nil until a few minutes have been walked.
  public let accuracy: Accuracy?

  package init(readings: Int = 0, devices: Int = 0, floors: [Floor] = [], accuracy: Accuracy? = nil)
  {
    (self.readings, self.devices, self.floors, self.accuracy) = (
      readings, devices, floors, accuracy
    )
  }
}

/// The surveyed cells of one floor.
public struct Coverage: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case cells
    case cellSize = "cell_size"
  }

  /// A square with at least one reading.
  public struct Cell: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case center, readings, devices
      case isThin = "thin"
    }

    /// Where it is.
    public let center: Coordinate
    /// How many sightings were made in it.
    public let readings: Int
    /// How many devices are commonly heard there.
    public let devices: Int
    /// It has too few readings around it, or too few devices, to locate a phone well.
    public let isThin: Bool

    package init(center: Coordinate, readings: Int, devices: Int, isThin: Bool) {
      (self.center, self.readings, self.devices, self.isThin) = (center, readings, devices, isThin)
    }
  }

  /// A cell's side, in metres.
  public let cellSize: Double
  /// In no particular order.
  public let cells: [Cell]

  package init(cellSize: Double, cells: [Cell]) {
    (self.cellSize, self.cells) = (cellSize, cells)
  }
}
