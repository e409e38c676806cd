import BeaconContract
import Foundation
import Postgres

extension Ledger {
  /// Writes the events that these changes cause, and those that the transaction has gathered.
  func announce(_ changes: [Change]) throws {
    let cutoff = rules.silenceCutoff
    for change in changes {
      // A beacon that arrives with a past, as from another registry, brings no news.
      guard let after = change.after?.beacon, after.isWatched, let before = change.before?.beacon
      else { continue }
      let (old, new) = (before.problems(silentBefore: cutoff), after.problems(silentBefore: cutoff))
      guard old != new else { continue }
      let isHeard = after.observation.lastSeen ?? .distantPast >= cutoff
      for problem in old where !new.contains(problem) && (problem != .silent || isHeard) {
        events.append(after.event(.recovered, about: problem))
      }
      events += new.filter { !old.contains($0) }.map { after.event($0, about: $0) }
    }
    try StoredEvent.insert(exchange(&events, with: []), on: connection)
  }
}

extension Rules {
  fileprivate var silenceCutoff: Date { Date() - beaconSilence }
}

extension BeaconState {
  /// A reading that wavers around the limit would otherwise raise an alert each time.
  private static let soundBatteryPercent = 25, soundVoltsAboveLow = 0.1

  /// Alerts are for the owner's own beacons, until they are retired.
  fileprivate var isWatched: Bool { isAuthored && !record.isRetired }

  /// What the owner has been told of.
  fileprivate func problems(silentBefore cutoff: Date) -> [RegistryEvent.Kind] {
    guard isWatched else { return [] }
    let flags = flags
    var problems: [RegistryEvent.Kind] = []
    if observation.hasWeakBattery || flags.contains(.lowBattery) { problems.append(.lowBattery) }
    if observation.isSilent ?? isUnheard(since: cutoff), isActive { problems.append(.silent) }
    if flags.contains(.moved) { problems.append(.moved) }
    if flags.contains(.misplaced) { problems.append(.misplaced) }
    if flags.contains(.shared) { problems.append(.shared) }
    return problems
  }

  fileprivate var isActive: Bool {
    record.fields[.status]?.text ?? Beacon.Status.active.rawValue == Beacon.Status.active.rawValue
  }

  fileprivate func isUnheard(since cutoff: Date) -> Bool {
    observation.lastSeen ?? .distantFuture < cutoff
  }

  /// Brings up to date what is remembered for the sake of alerts. Only time makes a beacon silent,
  /// so that an old log does not, a moment before a newer one arrives.
  mutating func settleAlerts(by rules: Rules) {
    let reported = observation.reported
    let isSound =
      reported.battery ?? 100 >= Self.soundBatteryPercent
      && reported.voltage ?? .infinity >= rules.lowVoltage + Self.soundVoltsAboveLow
    observation.hasWeakBattery = hasLowBattery || observation.hasWeakBattery && !isSound
    if !isUnheard(since: rules.silenceCutoff) {
      observation.isSilent = false
    } else if observation.isSilent == nil || seq == 0 && isAuthored {
      // It fell silent before there were events, or before it was imported.
      observation.isSilent = true
    }
  }

  fileprivate func event(_ kind: RegistryEvent.Kind, about problem: RegistryEvent.Kind)
    -> StoredEvent
  {
    var details = identity
    if !record.isMobile {
      (details.venue, details.floor, details.zone) = (venue, floor?.asLabel, observation.zone)
    }
    (details.problem, details.lastSeen) = (problem.problem, observation.lastSeen)
    details.battery = observation.reported.battery
    details.voltage = observation.reported.voltage
    return StoredEvent(kind: kind, details: details)
  }

  /// A name that only sightings gave is left out, since anyone who submits could choose it.
  var identity: RegistryEvent.Details {
    var details = RegistryEvent.Details()
    (details.beacon, details.name) = (id, record.fields[.name]?.text?.asLabel)
    return details
  }
}

extension String {
  /// CouchDB's API lets through text of any length.
  fileprivate var asLabel: String { String(Substring(unicodeScalars.prefix(Limits.labelBytes))) }
}

extension Registry {
  /// A time in which no beacon falls silent, unless something is written.
  package struct Calm: Sendable {
    fileprivate let epoch: UUID?
    fileprivate let updateSeq: Int?
    /// It lasts until the cutoff for silence reaches this.
    fileprivate let end: Date
  }

  /// Announces the beacons that have fallen silent. Their locks make it once, whoever else looks.
  ///
  /// Looking reads every beacon. Pass back what it returns, and an idle registry is spared that.
  @discardableResult
  package func announceSilentBeacons(after calm: Calm? = nil) async throws -> Calm {
    let (cutoff, latest) = (writer.rules.silenceCutoff, follower.latest)
    if let calm, cutoff < calm.end,
      (calm.epoch, calm.updateSeq) == (latest?.epoch, latest?.updateSeq)
    {
      return calm
    }
    let horizon = cutoff + 3_600
    let unheard = try await pool.withConnection(timeout: .seconds(30)) {
      try Document.unmarked(heardBefore: horizon, cutoff: cutoff, on: $0)
    }
    let ids = unheard.filter { $0.lastSeen < cutoff }.map(\.id)
    for start in stride(from: 0, to: ids.count, by: 200) {
      let some = Array(ids[start...].prefix(200))
      try await writer.write { ledger in
        try ledger.lockToObserve(some)
        let silent = try some.compactMap(ledger.beacon).filter {
          $0.observation.isSilent != true && $0.isUnheard(since: cutoff)
        }
        try Document.markSilent(silent.map(\.id), on: ledger.connection)
        ledger.events += silent.filter { $0.isWatched && $0.isActive }
          .map { $0.event(.silent, about: .silent) }
        try ledger.save()
      }
    }
    return Calm(
      epoch: latest?.epoch, updateSeq: latest?.updateSeq, end: unheard.first?.lastSeen ?? horizon)
  }
}
