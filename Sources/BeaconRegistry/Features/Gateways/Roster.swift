package import BeaconContract
import Foundation
import Postgres

/// The gateways that one transaction hears from.
struct Roster {
  /// Any key that submits can make a gateway appear, so there is a limit to those.
  static let mostUnregistered = 1_000

  private let connection: Connection
  private let known: [String: StoredGateway]
  private var signs: [String: SignsOfLife] = [:]

  init(of ids: Set<String>, on connection: Connection) throws {
    self.connection = connection
    known = Dictionary(
      uniqueKeysWithValues: try StoredGateway.load(Array(ids), on: connection).map {
        ($0.record.id, $0)
      })
  }

  subscript(id: String) -> Gateway? { known[id]?.record }

  mutating func hear(_ rows: [StoredSighting]) {
    let now = Date()
    for row in rows {
      if let id = row.sighting.gateway { hear(from: id, at: min(row.time, now)) }
    }
  }

  mutating func hear(from id: String, at time: Date, isOnline: Bool = true) {
    var sign = signs[id] ?? SignsOfLife()
    if isOnline {
      sign.lastSeen = max(sign.lastSeen ?? time, time)
      // Of two reports with one time, the later in the batch counts.
      if sign.leftAt == time { sign.leftAt = nil }
    } else {
      sign.leftAt = max(sign.leftAt ?? time, time)
    }
    signs[id] = sign
  }

  /// Returns the unknown gateways for which there was no room.
  @discardableResult
  func save(in ledger: Ledger) throws -> Set<String> {
    let unknown = signs.keys.filter { known[$0] == nil }.sorted()
    let taken = unknown.isEmpty ? 0 : try StoredGateway.countUnauthored(on: connection)
    let surplus = Set(unknown.dropFirst(max(0, Self.mostUnregistered - taken)))
    let noted = signs.filter { !surplus.contains($0.key) }
    try StoredGateway.note(noted, on: connection)
    let changed = noted.filter { id, signs in
      (known[id] ?? StoredGateway(id: id)).adding(signs).hasNews(by: ledger.rules)
    }
    try ledger.announce(gateways: Array(changed.keys))
    return surplus
  }
}

extension Registry {
  /// Takes heartbeats and last wills, and says what became of each item.
  package func report(presence items: [Result<Presence, InvalidValue>]) async throws -> Receipt {
    let now = Date()
    var valid: [(index: Int, report: Presence)] = []
    var rejected: [Receipt.Rejection] = []
    for (index, item) in items.enumerated() {
      do throws(InvalidValue) {
        var report = try item.get()
        try report.validate(now: now)
        report.gateway = try Gateway.id(spelled: report.gateway)
        valid.append((index, report))
      } catch {
        rejected.append(Receipt.Rejection(index: index, reason: error.reason))
      }
    }
    let (surplus, updateSeq) = try await writer.write { [valid] ledger in
      // This waits for a venue that is being changed.
      try ledger.lock([])
      var roster = try Roster(of: Set(valid.map(\.report.gateway)), on: ledger.connection)
      for (_, report) in valid {
        roster.hear(
          from: report.gateway, at: min(report.observedAt ?? now, now), isOnline: report.isOnline)
      }
      return try (roster.save(in: ledger), ledger.save().state.updateSeq)
    }
    let full = "\(Roster.mostUnregistered) gateways are waiting to be registered or deleted already"
    rejected += valid.filter { surplus.contains($0.report.gateway) }
      .map { Receipt.Rejection(index: $0.index, reason: full) }
    return Receipt(
      accepted: items.count - rejected.count, rejected: rejected.sorted { $0.index < $1.index },
      updateSeq: updateSeq)
  }
}
