import Arguments
import BeaconClient
import Foundation

/// A beacon that needs a visit, and the reasons.
struct Visit {
  enum Kind: String, CaseIterable, ArgumentValue {
    case silent
    case neverHeard = "never_heard"
    case moved, misplaced, shared
    case lowBattery = "low_battery"
    case wandering
    /// Of a gateway.
    case offline

    init(argument: String) throws {
      guard let kind = Self(rawValue: argument.lowercased().replacing(/[- ]/, with: "_")) else {
        throw UsageError("expected one of \(Self.choices.joined(separator: ", "))")
      }
      self = kind
    }

    var words: String { rawValue.replacingOccurrences(of: "_", with: " ") }
  }

  struct Problem: Encodable {
    /// Text, since a later server may raise flags that `Kind` does not list.
    let kind: String
    let reason: String
  }

  let beacon: Beacon
  private(set) var problems: [Problem] = []

  init(to beacon: Beacon, silentSince: Date) {
    self.beacon = beacon
    if beacon.status == .active, beacon.lastSeen ?? .distantPast < silentSince {
      problems.append(
        beacon.lastSeen.map {
          Problem(kind: Kind.silent.rawValue, reason: "last heard \($0.asAge)")
        }
          ?? Problem(kind: Kind.neverHeard.rawValue, reason: "active, but nobody has reported it"))
    }
    problems += beacon.flags.map { Problem(kind: $0.rawValue, reason: beacon.explanation(of: $0)) }
  }

  func has(_ kind: Kind) -> Bool { problems.contains { $0.kind == kind.rawValue } }
}

extension Visit: Record {
  private enum CodingKeys: CodingKey { case problems }

  static let listName = "rows"
  static let columns: [Table.Column] = ["NAME", "ID", "VENUE", "FLOOR", "ZONE", "PROBLEM", "WHY"]
  static let fieldNames =
    [
      "uuid", "major", "minor", "name", "floor", "latitude", "longitude", "problems", "why",
      // With these, `import` knows the list for an export, and leaves an estimate an estimate.
      "status", "source", "accuracy", "sightings", "first_seen", "last_seen", "battery", "flags",
      "heard_at",
    ] + BeaconWriter.laterColumns

  var cells: [String?] {
    let kinds = problems.map { Kind(rawValue: $0.kind)?.words ?? $0.kind }
    return [
      beacon.ownName, beacon.id.description, beacon.venue, beacon.floor, beacon.zone,
      kinds.joined(separator: ", "), why,
    ]
  }

  var fields: [JSONValue?] {
    let own = ["problems": problems.map(\.kind).joined(separator: " "), "why": why]
    return Self.fieldNames.map { own[$0]?.asField ?? beacon.cell($0) ?? ($0 == "flags" ? "" : nil) }
  }

  var position: Coordinate? { beacon.coordinate }
  private var why: String { problems.map(\.reason).joined(separator: "; ") }

  /// The beacon's row, with `problems` beside its `value`.
  func encode(to encoder: any Encoder) throws {
    try beacon.encode(to: encoder)
    var row = encoder.container(keyedBy: CodingKeys.self)
    try row.encode(problems, forKey: .problems)
  }
}

extension Beacon {
  func explanation(of flag: Flag) -> String {
    switch flag {
    case .moved:
      return "used to be heard somewhere else"
    case .misplaced:
      guard let coordinate, let heardAt else { return "heard far from its surveyed position" }
      let distance = coordinate.meters(to: heardAt).asDistance
      return "heard \(distance) from its surveyed position, at \(heardAt.asText)"
    case .shared:
      return "several devices broadcast this identity"
    case .wandering:
      return "keeps changing its place: if it is a tag, edit it with --mobile true"
    case .lowBattery:
      let levels = [battery.map { "\($0)%" }, voltage.map { "\($0) V" }].compactMap { $0 }
      return levels.isEmpty ? "battery is low" : "battery at " + levels.joined(separator: ", ")
    default:
      return "flagged by the registry"
    }
  }
}
