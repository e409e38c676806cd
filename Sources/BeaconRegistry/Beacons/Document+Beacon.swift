package import BeaconContract
import RestMapping
import SpatialIndex

extension Document {
  private static let lowBatteryPercent = 20
  private static let leastMisplacedMeters = 50.0

  /// The owner's record and what was observed, as one row. Nil unless this is a live beacon.
  ///
  /// The body may be anything that CouchDB's API let through, so a field of the wrong type counts
  /// as absent.
  package func beacon() throws -> Beacon? {
    guard let id = id.beacon, let record = try body?.parsed() else { return nil }
    let name = record["name"]?.string.flatMap { $0.isEmpty ? nil : $0 }
    var beacon = Beacon(id: id, name: name ?? heardName)
    beacon.status = record["status"]?.string.flatMap(Beacon.Status.init(rawValue:)) ?? .active
    beacon.floor = record["floor"].flatMap {
      $0.string ?? $0.int?.description ?? $0.double?.description
    }
    beacon.properties = record["properties"]?.value.object ?? [:]
    beacon.sightings = observed.sightings
    beacon.firstSeen = observed.firstSeen
    beacon.lastSeen = observed.lastSeen
    beacon.battery = observed.battery
    beacon.hasPhoto = hasPhoto
    beacon.flags = observed.flags
    if let point = Position(in: record)?.point {
      place(&beacon, surveyedAt: try Coordinate(longitude: point.x, latitude: point.y))
    } else if let estimate = observed.estimate {
      (beacon.coordinate, beacon.source, beacon.accuracy) = (
        estimate, .estimated, observed.accuracy
      )
    }
    if observed.battery ?? 100 <= Self.lowBatteryPercent { beacon.flags.append(.lowBattery) }
    return beacon
  }

  private func place(_ beacon: inout Beacon, surveyedAt surveyed: Coordinate) {
    (beacon.coordinate, beacon.source) = (surveyed, .surveyed)
    let tolerance = max(Self.leastMisplacedMeters, 3 * (observed.accuracy ?? 0))
    if let estimate = observed.estimate, estimate.meters(to: surveyed) > tolerance {
      beacon.heardAt = estimate
      beacon.flags.append(.misplaced)
    } else {
      // It is heard where its owner says it is, so a move is no news.
      beacon.flags.removeAll { $0 == .moved }
    }
  }

  /// Whether the spatial query lists it.
  var isOnMap: Bool {
    get throws {
      guard !id.isDesign, let fields = try body?.parsed() else { return false }
      if id.beacon != nil, fields["status"]?.string == Beacon.Status.retired.rawValue {
        return false
      }
      return observed.estimate != nil || Position(in: fields) != nil
    }
  }
}

extension DocumentBody {
  /// The record of a beacon that nobody has said anything about.
  init(identifying id: BeaconID) {
    let text = #"{"uuid":"\#(id.uuid.lowercased)","major":\#(id.major),"minor":\#(id.minor)}"#
    self.init(stored: Array(text.utf8))
  }
}
