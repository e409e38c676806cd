package import BeaconContract
import Foundation

/// All that the registry holds of a live beacon, from which its row follows.
package struct BeaconState: Hashable, Sendable {
  package let id: BeaconID
  /// Of the record.
  package let revision: Revision
  /// Of its last change.
  var seq: Int
  let record: BeaconRecord
  var observation: Observation
  let hasPhoto: Bool
  /// False while only sightings have touched it.
  let isAuthored: Bool

  private static let lowBatteryPercent = 20
  private static let leastMisplacedMeters = 50.0

  /// What was observed, and over it what the owner says.
  package var row: Beacon {
    var beacon = Beacon(id: id, name: record.fields[.name]?.text ?? observation.reported.name)
    beacon.sightings = observation.sightings
    (beacon.firstSeen, beacon.lastSeen) = (observation.firstSeen, observation.lastSeen)
    (beacon.battery, beacon.voltage) = (observation.reported.battery, observation.reported.voltage)
    beacon.hasPhoto = hasPhoto
    for (field, value) in record.fields { beacon[field] = value }
    (beacon.venue, beacon.floor, beacon.zone) = (venue, floor, observation.zone)

    if let surveyed {
      (beacon.coordinate, beacon.source, beacon.heardAt) = (surveyed, .surveyed, heardElsewhere)
    } else if let estimate = observation.estimate {
      (beacon.coordinate, beacon.source) = (estimate, .estimated)
      beacon.accuracy = observation.accuracy
    }
    beacon.flags = flags
    return beacon
  }

  package var flags: [Beacon.Flag] {
    let isMisplaced = heardElsewhere != nil
    var flags: [Beacon.Flag] = []
    // If it is heard where its owner says it is, a move is no news.
    if observation.isMoved, !record.isMobile, surveyed == nil || isMisplaced {
      flags.append(.moved)
    }
    if observation.isShared { flags.append(.shared) }
    if isMisplaced { flags.append(.misplaced) }
    if hasLowBattery { flags.append(.lowBattery) }
    if observation.roaming.isWandering, !observation.isShared { flags.append(.wandering) }
    return flags
  }

  var hasLowBattery: Bool {
    observation.reported.battery ?? 100 <= Self.lowBatteryPercent || observation.hasLowVoltage
  }

  /// Where its owner says that a tag is counts only until it is heard.
  var isFollowed: Bool { record.isMobile && observation.estimate != nil }
  private var surveyed: Coordinate? { isFollowed ? nil : record.coordinate }

  var coordinate: Coordinate? { surveyed ?? observation.estimate }
  var venue: String? { isFollowed ? observation.venue : record.venue ?? observation.venue }

  /// A floor that was heard in another venue says nothing about this one.
  var floor: String? {
    if isFollowed { return observation.floor }
    return record.fields[.floor]?.text
      ?? (observation.venue ?? venue == venue ? observation.floor : nil)
  }

  /// Whether the spatial query lists it.
  var isOnMap: Bool { !record.isRetired && coordinate != nil }

  private var heardElsewhere: Coordinate? {
    guard observation.isConfirmed, let surveyed,
      let estimate = observation.estimate
    else { return nil }
    let tolerance = max(Self.leastMisplacedMeters, 3 * (observation.accuracy ?? 0))
    return estimate.meters(to: surveyed) > tolerance ? estimate : nil
  }
}

/// What the sightings of a beacon add up to. It advances `update_seq` but never the revision.
struct Observation: Hashable, Sendable {
  var longitude: Double?
  var latitude: Double?
  var accuracy: Double?
  /// Whether enough sightings agree on the estimate to doubt a survey.
  var isConfirmed = true
  var isMoved = false
  var isShared = false
  var sightings = 0
  var firstSeen: Date?
  var lastSeen: Date?
  var reported = Reported()
  var roaming = Roaming()
  /// Where sightings show it to be, if they show it clearly.
  var venue: String?
  var floor: String?
  /// These two follow from the rest, whenever it is saved.
  var zone: String?
  var hasLowVoltage = false
  /// Whether its battery has been low, and has not clearly recovered since.
  var hasWeakBattery = false
  /// Whether its silence has been noticed. Nil if it was last saved before there were events.
  var isSilent: Bool? = false

  var estimate: Coordinate? { try? Coordinate(optionalLongitude: longitude, latitude: latitude) }
}

/// What sightings have said of the device itself.
struct Reported: Hashable, Codable, Sendable {
  var name: String?
  var battery: Int?
  var batterySeen: Date?
  var voltage: Double?
  var voltageSeen: Date?

  /// Keeps the first name, and the latest battery: of two at one time, the lower.
  mutating func merge(_ other: Reported) {
    name = name ?? other.name
    if let level = other.battery, let time = other.batterySeen,
      (time, -level) > (batterySeen ?? .distantPast, -(battery ?? 100))
    {
      (battery, batterySeen) = (level, time)
    }
    if let volts = other.voltage, let time = other.voltageSeen,
      (time, -volts) > (voltageSeen ?? .distantPast, -(voltage ?? .infinity))
    {
      (voltage, voltageSeen) = (volts, time)
    }
  }

  /// Drops each value that may have come from the other.
  mutating func forget(_ other: Reported) {
    if name == other.name { name = nil }
    if (battery, batterySeen) == (other.battery, other.batterySeen) {
      (battery, batterySeen) = (nil, nil)
    }
    if (voltage, voltageSeen) == (other.voltage, other.voltageSeen) {
      (voltage, voltageSeen) = (nil, nil)
    }
  }
}

/// What one transaction did to one document. The index and every feature that reacts to writes
/// consume these.
struct Change: Sendable {
  enum Content: Sendable {
    /// Boxed, since a state is large and a change is copied often.
    indirect case beacon(BeaconState)
    /// Any other document.
    case plain(DocumentBody)

    var beacon: BeaconState? { if case .beacon(let state) = self { state } else { nil } }
  }

  /// Given last of all, and so not yet in `after`.
  var seq = 0
  let id: DocumentID
  /// Nil where the document is deleted or absent.
  let before: Content?
  let after: Content?
  /// Whether the spatial query could see the change.
  let isSpatial: Bool

  init(of id: DocumentID, from before: Content?, to after: Content?) throws {
    (self.id, self.before, self.after) = (id, before, after)
    func isShown(_ content: Content?) throws -> Bool {
      switch content {
      case .beacon(let state): state.isOnMap
      case .plain(let body): try !id.isDesign && Position(in: body.parsed()) != nil
      case nil: false
      }
    }
    isSpatial = try isShown(after) || isShown(before)
  }
}
