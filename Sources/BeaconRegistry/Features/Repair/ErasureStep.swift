import BeaconContract
import Foundation
import Positioning
import Postgres

/// How far the erasure of one beacon's sightings has come.
struct BeaconErasure: Codable {
  enum Phase: String, Codable {
    /// Deleting the sightings, and taking them out of every sum.
    case removing
    /// Reading those that remain, for what the erased ones had displaced.
    case rereading
    /// Following a tag through them.
    case retracing
  }

  let id: BeaconID
  let life: Life
  var phase = Phase.removing
  var position: SightingWindow.Position?
  /// For each key whose every sighting is selected, how many are yet to be found. Those that never
  /// are have been pruned.
  var unfound: [Int32: Int]
  var hasRemoved = false
  var hasChangedFloors = false
  /// What the row shows that came from erased sightings, and what the remaining ones say.
  var lost = Reported()
  var found = Reported()
  var retrace = Retrace()
}

/// One transaction's share of an erasure. The beacons' documents must be locked.
///
/// Sightings go on arriving between steps. That does no harm: counts are only subtracted from, and
/// evidence, times and signals come out the same however often and late a sighting is added.
struct ErasureStep {
  let selection: SightingSelection
  let ledger: Ledger
  private(set) var removed = 0
  private(set) var reread = 0
  /// Left until the step's end, since changing a survey locks out other writers.
  private(set) var lessons = Lessons()

  init(selection: SightingSelection, ledger: Ledger) {
    (self.selection, self.ledger) = (selection, ledger)
  }

  private var connection: Connection { ledger.connection }

  /// Takes one window of sightings. Nil once the beacon is done.
  mutating func advance(_ begun: BeaconErasure?, of id: BeaconID) throws -> BeaconErasure? {
    let stored = try StoredEvidence.load([id], on: connection)[id] ?? StoredEvidence(id: id)
    // A deletion or a fresh start in the meantime has taken everything.
    guard ledger[DocumentID(id)].body != nil, begun?.life ?? stored.life == stored.life else {
      return nil
    }
    let contributions = try Contribution.all(to: [id], on: connection)[id] ?? []
    let whole = contributions.filter {
      $0.meets(selection) && selection.contains($0.firstSeen) && selection.contains($0.lastSeen)
    }
    var erasure =
      begun
      ?? BeaconErasure(
        id: id, life: stored.life,
        unfound: Dictionary(uniqueKeysWithValues: whole.map { ($0.keyID, $0.sightings) }))
    let hasMore =
      switch erasure.phase {
      case .removing: try remove(&erasure, stored, contributions)
      case .rereading: try readAgain(&erasure, stored, contributions)
      case .retracing: try retrace(&erasure)
      }
    return hasMore ? erasure : nil
  }

  // MARK: Removing

  private mutating func remove(
    _ erasure: inout BeaconErasure, _ stored: StoredEvidence, _ all: [Contribution]
  ) throws -> Bool {
    var met = all.filter { $0.meets(selection) }
    guard let first = met.map(\.firstSeen).min(), let last = met.map(\.lastSeen).max() else {
      return false
    }
    let period = StoredSighting.stored(
      of: erasure.id, in: stored.life, from: max(first, selection.from ?? first),
      through: min(last, selection.to ?? last))
    let window = try SightingWindow(
      where: period, after: erasure.position,
      on: connection)
    let rows = try window.take(selection)
    let counts = Dictionary(rows.map { ($0.keyID, 1) }, uniquingKeysWith: +)
    for index in met.indices {
      let count = counts[met[index].keyID] ?? 0
      met[index].sightings -= count
      erasure.unfound[met[index].keyID]? -= count
    }
    try subtract(rows, &erasure, keepingLoudest: met.contains(where: stored.hasPruned))

    erasure.position = met.contains { $0.sightings > 0 } ? window.end : nil
    guard erasure.position == nil else {
      try Contribution.replace(met.filter { counts[$0.keyID] != nil }, on: connection)
      return true
    }
    let isPrunedInPeriod =
      met.contains(where: stored.hasPruned)
      && stored.prunedThrough ?? .distantPast >= selection.from ?? .distantPast
    guard erasure.hasRemoved || isPrunedInPeriod || !erasure.unfound.isEmpty else { return false }
    return try forget(&erasure, stored, met: met, others: all.filter { !$0.meets(selection) })
  }

  private mutating func subtract(
    _ rows: [StoredSighting], _ erasure: inout BeaconErasure, keepingLoudest: Bool
  ) throws {
    guard !rows.isEmpty else { return }
    removed += rows.count
    erasure.hasRemoved = true
    ledger.observe(erasure.id) { observation in
      observation.sightings -= rows.count
      var kept = observation.reported
      for row in rows { kept.forget(row.reported) }
      erasure.lost.note(missingFrom: kept, in: observation.reported)
    }
    let indoors = rows.filter(\.isIndoors)
    if try HeardFloors.subtract(indoors, keepingLoudest: keepingLoudest, on: connection) {
      erasure.hasChangedFloors = true
    }
    lessons.sightings += indoors
  }

  /// With the raw sightings gone, drops what else they and pruned ones have left.
  private mutating func forget(
    _ erasure: inout BeaconErasure, _ stored: StoredEvidence, met: [Contribution],
    others: [Contribution]
  ) throws -> Bool {
    let id = erasure.id
    var remaining: [Contribution] = []
    var hasLostBound = false
    for var contribution in met {
      let pruned = min(max(erasure.unfound[contribution.keyID] ?? 0, 0), contribution.sightings)
      contribution.sightings -= pruned
      removed += pruned
      ledger.observe(id) { $0.sightings -= pruned }
      let shown = ledger[DocumentID(id)].observation.reported
      // Any of it may have come from those that can no longer be read.
      if pruned > 0 { (erasure.lost, contribution.reported) = (shown, Reported()) }
      guard contribution.sightings > 0 else {
        try contribution.delete(on: connection)
        if try !HeardFloors.forget([id], by: contribution.keyID, on: connection).isEmpty {
          erasure.hasChangedFloors = true
        }
        lessons.senders[contribution.keyID, default: []].append(id)
        continue
      }
      var kept = shown
      kept.forget(contribution.reported.during(selection))
      erasure.lost.note(missingFrom: kept, in: shown)
      hasLostBound =
        hasLostBound || erasure.hasChangedFloors || selection.contains(contribution.firstSeen)
        || selection.contains(contribution.lastSeen)
      let keepsPruned = pruned == 0 && stored.hasPruned(contribution)
      contribution.forget(selection, prunedThrough: keepsPruned ? stored.prunedThrough : nil)
      remaining.append(contribution)
    }
    if !remaining.isEmpty { try Contribution.replace(remaining, on: connection) }

    var document = ledger[DocumentID(id)]
    if document.observation.sightings == 0, !document.isAuthored, !document.hasPhoto {
      document.revise(to: nil, authored: false)
      ledger.erased.insert(document.id)
      ledger.record(document)
      return false
    }
    erasure.retrace.start = try StoredStay.delete(of: id, selection, on: connection)
    // The old evidence is all that remains of where other pruned sightings were.
    var evidence = stored.evidence
    evidence.forget(contributor: selection.keyID, during: selection.milliseconds)
    let hasLostEvidence = evidence != stored.evidence
    if hasLostEvidence { try StoredEvidence.save([(id, evidence)], on: connection) }

    // Sightings that had displaced nothing leave nothing to bring back.
    guard hasLostEvidence || erasure.lost != Reported() || hasLostBound else {
      return try conclude(&erasure, evidence, others + remaining)
    }
    erasure.phase = .rereading
    return true
  }

  // MARK: Working it out again

  private mutating func readAgain(
    _ erasure: inout BeaconErasure, _ stored: StoredEvidence, _ old: [Contribution]
  ) throws -> Bool {
    let id = erasure.id
    let window = try SightingWindow(
      where: stored.life.rows(of: id), after: erasure.position, on: connection)
    let rows = try window.sightings()
    reread += rows.count
    for row in rows { erasure.found.merge(row.reported) }
    var evidence = stored.evidence
    if try !ledger.isTag(id) { evidence.add(rows.map(\.reading)) }
    if evidence != stored.evidence { try StoredEvidence.save([(id, evidence)], on: connection) }
    if erasure.hasChangedFloors {
      try HeardFloors.raiseLoudest(by: rows.filter(\.isIndoors), on: connection)
    }

    let heard = Dictionary(grouping: Contribution.summing(rows, of: id), by: \.keyID)
    var (contributions, widened) = (old, [Contribution]())
    for index in old.indices {
      guard let more = heard[old[index].keyID]?.first,
        more.firstSeen < old[index].firstSeen || more.lastSeen > old[index].lastSeen
      else { continue }
      contributions[index].firstSeen = min(more.firstSeen, old[index].firstSeen)
      contributions[index].lastSeen = max(more.lastSeen, old[index].lastSeen)
      widened.append(contributions[index])
    }
    if !widened.isEmpty { try Contribution.replace(widened, on: connection) }
    erasure.position = window.end
    return try window.end != nil || conclude(&erasure, evidence, contributions)
  }

  /// The row changes only now, so that it shows no flag on the way that is neither old nor new.
  private func conclude(
    _ erasure: inout BeaconErasure, _ evidence: Evidence, _ contributions: [Contribution]
  ) throws -> Bool {
    let isTag = try ledger.isTag(erasure.id)
    var document = ledger[DocumentID(erasure.id)]
    document.observation.reported.forget(erasure.lost)
    for contribution in contributions { document.observation.reported.merge(contribution.reported) }
    document.observation.reported.merge(erasure.found)
    let timed = contributions.filter { $0.firstSeen <= $0.lastSeen }
    document.observation.firstSeen = timed.map(\.firstSeen).min()
    document.observation.lastSeen = timed.map(\.lastSeen).max()
    document.observation.roaming = Roaming()
    if !isTag { document.observation.adopt(evidence.estimate) }
    ledger.erased.insert(document.id)
    ledger.record(document, isNews: true)
    if erasure.hasChangedFloors { try ledger.adoptFloors(of: [erasure.id]) }
    erasure.phase = .retracing
    return isTag
  }

  private func retrace(_ erasure: inout BeaconErasure) throws -> Bool {
    guard try ledger.isTag(erasure.id) else { return false }
    if try ledger.retraceSome(of: erasure.id, in: erasure.life, &erasure.retrace) { return true }
    let document = ledger[DocumentID(erasure.id)]
    ledger.erased.insert(document.id)
    ledger.record(document, isNews: true)
    return false
  }
}

extension StoredEvidence {
  fileprivate func hasPruned(_ contribution: Contribution) -> Bool {
    prunedThrough.map { $0 >= contribution.firstSeen } == true
  }
}

extension Contribution {
  fileprivate func meets(_ selection: SightingSelection) -> Bool {
    keyID == selection.keyID ?? keyID && lastSeen >= selection.from ?? lastSeen
      && selection.to.map { firstSeen < $0 } != false
  }

  /// Leaves its times for the remaining sightings to widen again, as far as those can be read.
  fileprivate mutating func forget(_ selection: SightingSelection, prunedThrough: Date?) {
    reported.forget(reported.during(selection))
    if selection.contains(firstSeen), prunedThrough == nil { firstSeen = .distantFuture }
    if selection.contains(lastSeen) { lastSeen = min(lastSeen, prunedThrough ?? .distantPast) }
  }
}

extension Reported {
  /// Takes each value of `whole` that `part` lacks.
  fileprivate mutating func note(missingFrom part: Reported, in whole: Reported) {
    if part.name != whole.name { name = whole.name }
    if part.battery != whole.battery { (battery, batterySeen) = (whole.battery, whole.batterySeen) }
    if part.voltage != whole.voltage { (voltage, voltageSeen) = (whole.voltage, whole.voltageSeen) }
  }

  /// Those of its values that are known to be from then.
  fileprivate func during(_ selection: SightingSelection) -> Reported {
    var part = Reported()
    if selection.contains(batterySeen) { (part.battery, part.batterySeen) = (battery, batterySeen) }
    if selection.contains(voltageSeen) { (part.voltage, part.voltageSeen) = (voltage, voltageSeen) }
    return part
  }
}
