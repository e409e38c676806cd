package import BeaconContract
import Foundation
import Positioning
import Postgres

extension Registry {
  /// An identity may be in use in any number of venues, and a phone is in one.
  private static let mostVenuesTried = 8

  /// Where a phone is. Nil if neither a survey nor a beacon in one known place can say.
  package func locate(_ heard: [HeardBeacon], in snapshot: Snapshot) async throws -> Location? {
    var models: [VenueModel] = []
    for venue in snapshot.catalogs.surveys.venues(knowing: heard).prefix(Self.mostVenuesTried) {
      if let model = try await model(of: venue, in: snapshot) { models.append(model) }
    }
    return try PhoneTracker.locate(heard.phoneReadings(of: snapshot.beacon), models: models)
      .map { try Location($0, zone: snapshot.venues.zone) }
  }

  package func surveyReport(of id: String, in snapshot: Snapshot) async throws -> SurveyReport {
    let venue = try snapshot.venues.existing(id)
    guard let model = try await model(of: id, in: snapshot) else { return SurveyReport() }
    let floors = try model.frames.keys
      .sorted { (venue.floor($0)?.ordinal ?? .max, $0) < (venue.floor($1)?.ordinal ?? .max, $1) }
      .map { try SurveyReport.Floor(name: $0, coverage: Coverage(model.coverage(ofFloor: $0))) }
    return SurveyReport(
      readings: model.readingCount, devices: model.deviceCount,
      floors: floors.filter { $0.cells > 0 },
      accuracy: model.accuracy.map {
        SurveyReport.Accuracy(
          scans: $0.scans, medianError: $0.medianError, error95: $0.error95,
          medianRadius: $0.medianRadius, rightFloor: $0.rightFloor)
      })
  }

  package func coverage(of path: FloorPath, in snapshot: Snapshot) async throws -> Coverage {
    let model = try await model(of: path.venue, in: snapshot)
    if model?.frames[path.floor] == nil { _ = try snapshot.venues.existing(path) }
    return try Coverage(model?.coverage(ofFloor: path.floor) ?? [])
  }

  package func modelBytes(of venue: String, in snapshot: Snapshot) async throws -> [UInt8] {
    guard let model = try await model(of: venue, in: snapshot) else {
      throw APIError.noSurvey(venue)
    }
    return model.bytes
  }

  private func model(of venue: String, in snapshot: Snapshot) async throws -> VenueModel? {
    guard let entry = snapshot.catalogs.surveys.entries[venue] else { return nil }
    var model = try await entry.cache.model(ofVersion: entry.version, from: pool)
    model?.frames = entry.frames
    return model
  }
}

extension Snapshot {
  /// Changes when the venue's model does.
  package func modelTag(of venue: String) throws -> String {
    _ = try venues.existing(venue)
    guard let entry = catalogs.surveys.entries[venue] else { throw APIError.noSurvey(venue) }
    let frames = entry.frames.sorted { $0.key < $1.key }.map(\.value.numbers)
    return Hashing.digest(Array("\(entry.version) \(frames)".utf8)).hex
  }
}

extension APIError {
  fileprivate static func noSurvey(_ venue: String) -> Self {
    .notFound("Venue \(venue.quoted) has not been surveyed.")
  }
}

extension Coverage {
  fileprivate init(_ cells: [CoveredCell]) throws {
    self.init(
      cellSize: cells.first?.meters ?? SurveyCell.meters,
      cells: try cells.map {
        Cell(
          center: try Coordinate(longitude: $0.center.longitude, latitude: $0.center.latitude),
          readings: $0.readings, devices: $0.devices, isThin: $0.isThin)
      })
  }
}

/// The catalog of surveys: which venues know a beacon. Their models are made when first asked for.
struct Surveys: Sendable {
  fileprivate struct Entry {
    let version: UUID
    let frames: [String: FloorFrame]
    let beacons: [BeaconID]
    let cache: ModelCache
  }

  fileprivate private(set) var entries: [String: Entry] = [:]
  private var venuesByBeacon: [BeaconID: [String]] = [:]

  /// Those that know the most beacons first.
  fileprivate func venues(knowing heard: [HeardBeacon]) -> [String] {
    let known = Set(heard.map(\.id)).flatMap { venuesByBeacon[$0] ?? [] }
    return Dictionary(known.map { ($0, 1) }, uniquingKeysWith: +)
      .sorted { ($1.value, $0.key) < ($0.value, $1.key) }.map(\.key)
  }
}

extension Surveys {
  init(reading connection: Connection, after previous: Surveys) throws {
    let frames = try SurveyTables.frames(on: connection)
    for (venue, version) in try SurveyTables.versions(on: connection) {
      let old = previous.entries[venue]
      let known = old?.version == version ? old?.beacons : nil
      let beacons = try known ?? SurveyTables.beacons(in: venue, on: connection)
      entries[venue] = Entry(
        version: version, frames: frames[venue]?.mapValues(\.frame) ?? [:], beacons: beacons,
        cache: old?.cache ?? ModelCache(venue: venue))
      for beacon in beacons { venuesByBeacon[beacon, default: []].append(venue) }
    }
  }
}

/// The newest model of one venue. Requests that wait together share the making of the next.
///
/// Unchecked because `lock` guards `newest`.
private final class ModelCache: @unchecked Sendable {
  private let venue: String
  private let checks = SharedCheck<VenueModel?>()
  private let lock = NSLock()
  private var newest: (version: UUID, model: VenueModel)?

  init(venue: String) {
    self.venue = venue
  }

  /// That version or a later one. Nil if the survey has been deleted since.
  func model(ofVersion version: UUID, from pool: Pool) async throws -> VenueModel? {
    if let newest = lock.withLock({ newest }), newest.version == version { return newest.model }
    return try await checks.outcome(after: .now) { try await self.refresh(from: pool) }
  }

  private func refresh(from pool: Pool) async throws -> VenueModel? {
    let old = lock.withLock { newest }
    let (version, survey) = try await pool.withTransaction(timeout: .seconds(60)) { [venue] in
      let version = try SurveyTables.heldVersion(of: venue, on: $0)
      return (version, version == old?.version ? nil : try SurveyTables.survey(of: venue, on: $0))
    }
    guard let version else { return nil }
    guard let survey else { return old?.model }
    // It may take seconds, which no serving thread can spare.
    let model = await withCheckedContinuation { continuation in
      DispatchQueue.global().async { [venue] in
        continuation.resume(returning: VenueModel(venue: venue, survey: survey, frames: [:]))
      }
    }
    lock.withLock { newest = (version, model) }
    return model
  }
}
