package import BeaconContract
import CPrefetch
package import Foundation
import RestMapping
import SpatialIndex

/// A beacon in the index: its row, already rendered, and what filters ask of it.
///
/// It is one allocation, since there may be millions. Unchecked because nothing writes to
/// `storage` after `init`.
package struct BeaconEntry: @unchecked Sendable {
  fileprivate struct Header {
    let longitude: Double
    let latitude: Double
    let lastSeen: Double
    let id: BeaconID
    let accuracy: Float
    let parts: RowParts
    let status: Beacon.Status
    let flagBits: UInt8
  }

  private let storage: ManagedBuffer<Header, UInt8>

  init(_ beacon: Beacon) {
    var writer = JSONWriter()
    writer.bytes.reserveCapacity(400)
    let parts = RowParts(of: beacon, writingTo: &writer)
    let flagBits = Beacon.Flag.known.enumerated().reduce(UInt8(0)) { bits, flag in
      beacon.flags.contains(flag.element) ? bits | 1 << flag.offset : bits
    }
    let header = Header(
      longitude: beacon.coordinate?.longitude ?? .nan,
      latitude: beacon.coordinate?.latitude ?? .nan,
      lastSeen: beacon.lastSeen?.timeIntervalSince1970 ?? .nan, id: beacon.id,
      accuracy: Float(beacon.accuracy ?? .nan), parts: parts, status: beacon.status,
      flagBits: flagBits)
    self.init(header, bytes: writer.bytes)
  }

  private init(_ header: Header, bytes: UnsafePointer<UInt8>) {
    let count = header.parts.count
    storage = ManagedBuffer.create(minimumCapacity: count) { _ in header }
    storage.withUnsafeMutablePointerToElements { $0.initialize(from: bytes, count: count) }
  }

  /// The same entry in newly allocated memory.
  func relocated() -> BeaconEntry {
    storage.withUnsafeMutablePointers { BeaconEntry($0.pointee, bytes: $1) }
  }

  package func appendRow(to output: inout [UInt8]) {
    storage.withUnsafeMutablePointers { $0.pointee.parts.expand($1, to: &output) }
  }

  /// A row that is valid only while its entry lives. Retaining an entry waits for its memory,
  /// which for a thousand rows is most of a query's time.
  struct BorrowedRow {
    fileprivate let storage: Unmanaged<ManagedBuffer<Header, UInt8>>

    @inline(__always)
    func append(to output: inout [UInt8]) {
      storage._withUnsafeGuaranteedRef {
        $0.withUnsafeMutablePointers { $0.pointee.parts.expand($1, to: &output) }
      }
    }

    /// Starts to fetch as much as a usual entry takes.
    @inline(__always)
    func prefetch() {
      for line in 1...6 { CPrefetch.prefetch(storage.toOpaque() + 64 * line) }
    }
  }

  @inline(__always)
  var borrowedRow: BorrowedRow { BorrowedRow(storage: .passUnretained(storage)) }

  package func decoded() throws -> Beacon {
    var row: [UInt8] = []
    appendRow(to: &row)
    return try Mapper().decode(Beacon.self, from: Data(row))
  }

  var point: Point? {
    let point = Point(x: storage.header.longitude, y: storage.header.latitude)
    return point.x.isNaN ? nil : point
  }

  var accuracy: Double? {
    storage.header.accuracy.isNaN ? nil : Double(storage.header.accuracy)
  }

  /// The value of the JSON string in that range.
  private func text(_ range: Range<Int>) -> String? {
    guard !range.isEmpty else { return nil }
    return storage.withUnsafeMutablePointerToElements {
      let quoted = UnsafeBufferPointer(start: $0 + range.lowerBound, count: range.count)
      return quoted.contains(UInt8(ascii: "\\"))
        ? (try? JSONNode(parsing: Array(quoted)))?.string
        : String(decoding: quoted.dropFirst().dropLast(), as: UTF8.self)
    }
  }
}

extension BeaconEntry: Filterable {
  package var id: BeaconID { storage.header.id }
  package var status: Beacon.Status { storage.header.status }
  package var name: String { text(storage.header.parts.name) ?? "" }
  package var floor: String? { text(storage.header.parts.floor) }

  package var coordinate: Coordinate? {
    point.flatMap { try? Coordinate(longitude: $0.x, latitude: $0.y) }
  }

  package var lastSeen: Date? {
    storage.header.lastSeen.isNaN ? nil : Date(timeIntervalSince1970: storage.header.lastSeen)
  }

  package var flags: [Beacon.Flag] {
    let bits = storage.header.flagBits
    guard bits != 0 else { return [] }
    return Beacon.Flag.known.enumerated().filter { bits & 1 << $0.offset != 0 }.map(\.element)
  }
}

extension BeaconEntry: Comparable, Keyed {
  package var key: BeaconID { id }

  package static func == (first: Self, second: Self) -> Bool { first.id == second.id }
  package static func < (first: Self, second: Self) -> Bool { first.id < second.id }
}
