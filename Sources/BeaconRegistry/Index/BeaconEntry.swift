package import BeaconContract
import CPrefetch
package import Foundation
import RestMapping
import SpatialIndex

/// A beacon in the index: its row, already rendered, and the same fields as typed values.
///
/// It is one allocation, since there may be millions. Unchecked because nothing writes to
/// `storage` after `init`.
package struct BeaconEntry: @unchecked Sendable {
  fileprivate struct Header {
    // The first three are what trees read, and lie beside the count of references.
    let id: BeaconID
    let kinds: Kinds
    let lastSeen: Double
    let longitude: Double
    let latitude: Double
    /// Of the record's revision.
    let fingerprint: Int
    let seq: Int
    let parts: RowParts

    var point: Point? { longitude.isNaN ? nil : Point(x: longitude, y: latitude) }
  }

  /// Room for most rows.
  package static let usualRowBytes = 480

  private let storage: ManagedBuffer<Header, UInt8>
  /// The buffer's own property would check for a writer at each read.
  private var header: Header { storage.withUnsafeMutablePointerToHeader { $0.pointee } }

  /// An entry that has no memory of its own yet. Its bytes lie in a writer's.
  struct Draft {
    fileprivate let header: Header
    fileprivate let start: Int

    var point: Point? { header.point }

    init(_ state: BeaconState, writingTo writer: inout JSONWriter) {
      self.init(state.row, of: state, writingTo: &writer)
    }

    fileprivate init(_ beacon: Beacon, of state: BeaconState?, writingTo writer: inout JSONWriter) {
      start = writer.bytes.count
      header = Header(
        id: beacon.id, kinds: Kinds(of: beacon, isRegistered: state?.isAuthored ?? false),
        lastSeen: beacon.lastSeen?.timeIntervalSince1970 ?? .nan,
        longitude: beacon.coordinate?.longitude ?? .nan,
        latitude: beacon.coordinate?.latitude ?? .nan,
        fingerprint: state?.revision.fingerprint ?? 0, seq: state?.seq ?? 0,
        parts: RowParts(of: beacon, record: state?.record, writingTo: &writer))
    }
  }

  init(_ state: BeaconState) {
    self.init(state.row, of: state)
  }

  init(_ beacon: Beacon, of state: BeaconState? = nil) {
    var writer = JSONWriter()
    writer.bytes.reserveCapacity(400)
    let draft = Draft(beacon, of: state, writingTo: &writer)
    self.init(draft, in: writer.bytes)
  }

  init(_ draft: Draft, in bytes: UnsafePointer<UInt8>) {
    let count = draft.header.parts.count
    storage = ManagedBuffer.create(minimumCapacity: count) { _ in draft.header }
    storage.withUnsafeMutablePointerToElements {
      $0.initialize(from: bytes + draft.start, count: count)
    }
  }

  package func appendRow(to output: inout [UInt8]) {
    withExtendedLifetime(storage) { [row = borrowedRow] in
      output.append(room: row.room) { row.write(at: $0) }
    }
  }

  /// A row that is valid only while its entry lives. Retaining an entry waits for its memory,
  /// which for a thousand rows is most of a query's time.
  struct BorrowedRow {
    fileprivate let storage: Unmanaged<ManagedBuffer<Header, UInt8>>

    /// How many bytes `write` may touch.
    @inline(__always)
    var room: Int {
      storage._withUnsafeGuaranteedRef {
        $0.withUnsafeMutablePointerToHeader { $0.pointee.parts.room }
      }
    }

    /// Returns where the row ends.
    @inline(__always)
    func write(at target: UnsafeMutablePointer<UInt8>) -> UnsafeMutablePointer<UInt8> {
      storage._withUnsafeGuaranteedRef {
        $0.withUnsafeMutablePointers { $0.pointee.parts.expand($1, to: target) }
      }
    }

    /// Starts to fetch as much as a usual entry takes.
    @inline(__always)
    func prefetch() {
      for line in 0...5 { CPrefetch.prefetch(storage.toOpaque() + 64 * line) }
    }
  }

  @inline(__always)
  var borrowedRow: BorrowedRow { BorrowedRow(storage: .passUnretained(storage)) }

  package var row: Beacon {
    var beacon = Beacon(id: id, name: "")
    beacon.coordinate = coordinate
    forEachSlot { slot in
      beacon[slot.field] = slot.value
      return true
    }
    return beacon
  }

  /// As much of the owner's record as shows in a row, provided that it is of that revision.
  func record(at revision: Revision?) -> BeaconRecord? {
    guard revision?.fingerprint == header.fingerprint else { return nil }
    var record = BeaconRecord()
    forEachSlot { slot in
      if slot.isOwners { record.fields[slot.field] = slot.value }
      return true
    }
    if self[.source]?.text == Beacon.Source.surveyed.rawValue { record.coordinate = coordinate }
    return record
  }

  /// Of its last change.
  var seq: Int { header.seq }
  var byteCount: Int { header.parts.count }
  var kinds: Kinds { header.kinds }

  /// It needs a visit for any time of silence after this, in seconds since 1970.
  var dueAfter: Double {
    let (kinds, lastSeen) = (kinds, header.lastSeen)
    guard kinds.isDisjoint(with: .anyFlag) else { return -.infinity }
    guard kinds.contains(.active) else { return .infinity }
    return lastSeen.isNaN ? Date.distantPast.timeIntervalSince1970 : lastSeen
  }

  var labels: Labels {
    var labels = Labels(id: id, kinds: kinds)
    forEachSlot { slot in
      guard slot.isLabel else { return true }
      switch slot.value {
      case .object(let fields): labels.properties = fields.object
      case .text(let text) where slot.field == .name: labels.name = text
      case .text(let text) where slot.field.isFilter: labels.places.append((slot.field, text))
      default: break
      }
      return true
    }
    return labels
  }

  /// Without reading them, which would be much of the cost of a sighting.
  func hasSameLabels(as other: BeaconEntry) -> Bool {
    guard kinds.symmetricDifference(other.kinds).isDisjoint(with: [.retired, .placed]) else {
      return false
    }
    return storage.withUnsafeMutablePointers { header, bytes in
      other.storage.withUnsafeMutablePointers {
        var (ours, theirs) = (header.pointee.parts.slots(in: bytes), $0.pointee.parts.slots(in: $1))
        while let label = ours.nextLabel() {
          guard theirs.nextLabel()?.isSpelled(as: label) == true else { return false }
        }
        return theirs.nextLabel() == nil
      }
    }
  }

  var point: Point? { header.point }

  private func forEachSlot(_ body: (Slot) -> Bool) {
    storage.withUnsafeMutablePointers { _ = $0.pointee.parts.slots(in: $1).allSatisfy(body) }
  }
}

extension BeaconEntry: Filterable {
  package var id: BeaconID { header.id }
  package var status: Beacon.Status { kinds.status }
  package var flags: [Beacon.Flag] { kinds.flags }
  package var isRegistered: Bool? { kinds.contains(.registered) }

  package var name: String {
    let range = header.parts.name
    return storage.withUnsafeMutablePointerToElements {
      String(quoted: UnsafeBufferPointer(start: $0 + range.lowerBound, count: range.count))
    }
  }

  package var coordinate: Coordinate? {
    point.flatMap { try? Coordinate(longitude: $0.x, latitude: $0.y) }
  }

  package var lastSeen: Date? {
    header.lastSeen.isNaN ? nil : Date(timeIntervalSince1970: header.lastSeen)
  }

  package subscript(field: BeaconField) -> FieldValue? {
    var value: FieldValue?
    forEachSlot { slot in
      if slot.field == field { value = slot.value }
      return value == nil
    }
    return value
  }
}

extension BeaconEntry: Indexable, Keyed {
  package typealias Digest = Traits
  package typealias Marks = PlaceTraits

  package var key: BeaconID { id }

  @inline(__always)
  package static func prefetch(_ address: UnsafeRawPointer) { CPrefetch.prefetch(address) }

  package static func == (first: Self, second: Self) -> Bool { first.id == second.id }
  package static func < (first: Self, second: Self) -> Bool { first.id < second.id }
}

extension Revision {
  fileprivate var fingerprint: Int { text.hashValue }
}

extension [UInt8] {
  /// Lends that many bytes past the end to `write`, which returns where it has stopped.
  @inline(__always)
  mutating func append(
    room: Int, _ write: (UnsafeMutablePointer<UInt8>) -> UnsafeMutablePointer<UInt8>
  ) {
    append(addingCapacity: room) { span in
      span.withUnsafeMutableBufferPointer { target, written in
        if let start = target.baseAddress { written = write(start) - start }
      }
    }
  }
}
