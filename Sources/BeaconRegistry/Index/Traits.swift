import BeaconContract
import CPrefetch
import Foundation
import SpatialIndex

/// What one beacon is, or is not, in a bit each. The low byte holds its flags.
struct Kinds: OptionSet, Sendable {
  let rawValue: UInt16

  static let anyFlag = Kinds(rawValue: 0xFF)
  static let planned = Kinds(rawValue: 1 << 8), active = Kinds(rawValue: 1 << 9)
  static let retired = Kinds(rawValue: 1 << 10), registered = Kinds(rawValue: 1 << 11)
  static let mobile = Kinds(rawValue: 1 << 12), placed = Kinds(rawValue: 1 << 13)
}

extension Kinds {
  init(of beacon: Beacon, isRegistered: Bool) {
    self = Kinds(beacon.flags).union(Kinds(beacon.status))
    if isRegistered { insert(.registered) }
    if beacon.isMobile { insert(.mobile) }
    if beacon.coordinate != nil { insert(.placed) }
  }

  init(_ flags: [Beacon.Flag]) { rawValue = UInt16(flags.bits) }

  init(_ status: Beacon.Status) {
    self = status == .active ? .active : status == .retired ? .retired : .planned
  }

  var flags: [Beacon.Flag] { [Beacon.Flag](bits: UInt8(truncatingIfNeeded: rawValue)) }
  var status: Beacon.Status {
    contains(.active) ? .active : contains(.retired) ? .retired : .planned
  }
}

/// What a node of a tree knows of the beacons beneath it.
package struct Traits: Summary {
  /// Bounds on their `dueAfter`, rounded outwards.
  fileprivate var earliestDue = Float.infinity
  fileprivate var latestDue = -Float.infinity
  fileprivate var ofAny: Kinds = []
  fileprivate var ofAll = Kinds(rawValue: .max)

  package init() {}

  package static func prefetch(objectsOf values: UnsafeRawBufferPointer) {
    prefetch_objects(values.baseAddress, values.count)
  }

  @inline(__always)
  package mutating func add(_ entry: BeaconEntry) {
    let (exact, kinds) = (entry.dueAfter, entry.kinds)
    let due = Float(exact)
    earliestDue = min(earliestDue, Double(due) > exact ? due.nextDown : due)
    latestDue = max(latestDue, Double(due) < exact ? due.nextUp : due)
    ofAny.formUnion(kinds)
    ofAll.formIntersection(kinds)
  }

  package mutating func merge(_ other: Traits) {
    earliestDue = min(earliestDue, other.earliestDue)
    latestDue = max(latestDue, other.latestDue)
    ofAny.formUnion(other.ofAny)
    ofAll.formIntersection(other.ofAll)
  }

  /// The conditions of a filter that traits bear on.
  struct Test {
    private var wanted: Kinds = []
    private var unwanted: Kinds = []
    private let dueBy: Double?
    /// Whether the filter has no others, apart from its box.
    let isWhole: Bool

    init(_ filter: BeaconFilter) {
      var covered = BeaconFilter(
        box: filter.box, status: filter.status, needsVisitSince: filter.needsVisitSince)
      (covered.isPlaced, covered.isMobile) = (filter.isPlaced, filter.isMobile)
      (covered.isRegistered, covered.flag) = (filter.isRegistered, filter.flag)
      isWhole = covered == filter && filter.flag.map(Beacon.Flag.known.contains) != false
      dueBy = filter.needsVisitSince?.timeIntervalSince1970

      if let status = filter.status { wanted = Kinds(status) } else { unwanted = .retired }
      if let flag = filter.flag { wanted.formUnion(Kinds([flag])) }
      if filter.box != nil { wanted.insert(.placed) }
      let choices: [(Bool?, Kinds)] = [
        (filter.isPlaced, .placed), (filter.isMobile, .mobile), (filter.isRegistered, .registered),
      ]
      for case (let isWanted?, let kind) in choices {
        if isWanted { wanted.insert(kind) } else { unwanted.insert(kind) }
      }
    }

    /// The same as the filter's own test, for these conditions, and several times as fast.
    func passes(_ entry: BeaconEntry) -> Bool {
      entry.kinds.isSuperset(of: wanted) && entry.kinds.isDisjoint(with: unwanted)
        && dueBy.map { entry.dueAfter < $0 } ?? true
    }

    /// `all` takes the box for granted.
    func share(of traits: Traits) -> Share {
      guard traits.ofAny.isSuperset(of: wanted), traits.ofAll.isDisjoint(with: unwanted),
        dueBy.map({ Double(traits.earliestDue) < $0 }) ?? true
      else { return .noneOfThem }
      guard isWhole, traits.ofAll.isSuperset(of: wanted), traits.ofAny.isDisjoint(with: unwanted),
        dueBy.map({ Double(traits.latestDue) < $0 }) ?? true
      else { return .unknown }
      return .all
    }
  }
}

/// What a node of the spatial tree knows: traits, and which UUIDs lie beneath it if they are few.
package struct PlaceTraits: Summary {
  private(set) var traits = Traits()
  /// Fingerprints. Nil for more than `/v1/regions` ever looks for.
  private(set) var fleets: [UInt64]? = []

  private static let seed = UInt64.random(in: 1 << 63...UInt64.max) | 1

  static func fingerprint(ofFleet id: BeaconID) -> UInt64 { id.fleetFingerprint(seed: seed) }

  package init() {}

  package static func prefetch(objectsOf values: UnsafeRawBufferPointer) {
    prefetch_objects(values.baseAddress, values.count)
  }

  @inline(__always)
  package mutating func add(_ entry: BeaconEntry) {
    traits.add(entry)
    add(fleet: Self.fingerprint(ofFleet: entry.id))
  }

  package mutating func merge(_ other: PlaceTraits) {
    traits.merge(other.traits)
    guard let others = other.fleets, fleets?.isEmpty == false else {
      if fleets != nil { fleets = other.fleets }
      return
    }
    for fleet in others { add(fleet: fleet) }
  }

  private mutating func add(fleet: UInt64) {
    guard fleets?.contains(fleet) == false else { return }
    if fleets?.count == 2 { fleets?.reserveCapacity(Limits.regions + 1) }
    if fleets?.count == Limits.regions + 1 { fleets = nil } else { fleets?.append(fleet) }
  }
}
