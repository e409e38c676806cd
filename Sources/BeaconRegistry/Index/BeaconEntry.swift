package import BeaconContract
package import Foundation
import RestMapping
import SpatialIndex

/// A beacon in the index: its row, already rendered, and what filters ask of it.
///
/// It is one allocation, since there may be millions. Unchecked because nothing writes to
/// `storage` after `init`.
package struct BeaconEntry: @unchecked Sendable {
  private struct Header {
    let longitude: Double
    let latitude: Double
    let lastSeen: Double
    let id: BeaconID
    let accuracy: Float
    // The bytes after the header are the row, the name and the floor.
    let rowEnd: Int32
    let nameEnd: Int32
    let floorEnd: Int32
    let status: Beacon.Status
    let flagBits: UInt8
    let hasFloor: Bool
  }

  private let storage: ManagedBuffer<Header, UInt8>

  init(_ beacon: Beacon) throws {
    var bytes = Array(try Mapper().encode(beacon))
    let rowEnd = bytes.count
    if beacon.name != beacon.id.defaultName { bytes += beacon.name.utf8 }
    let nameEnd = bytes.count
    bytes += (beacon.floor ?? "").utf8
    let flagBits = Beacon.Flag.known.enumerated().reduce(UInt8(0)) { bits, flag in
      beacon.flags.contains(flag.element) ? bits | 1 << flag.offset : bits
    }
    let header = Header(
      longitude: beacon.coordinate?.longitude ?? .nan,
      latitude: beacon.coordinate?.latitude ?? .nan,
      lastSeen: beacon.lastSeen?.timeIntervalSince1970 ?? .nan, id: beacon.id,
      accuracy: Float(beacon.accuracy ?? .nan), rowEnd: Int32(rowEnd), nameEnd: Int32(nameEnd),
      floorEnd: Int32(bytes.count), status: beacon.status, flagBits: flagBits,
      hasFloor: beacon.floor != nil)
    storage = ManagedBuffer.create(minimumCapacity: bytes.count) { _ in header }
    storage.withUnsafeMutablePointerToElements { $0.initialize(from: bytes, count: bytes.count) }
  }

  package func appendRow(to output: inout [UInt8]) {
    withBytes(0..<storage.header.rowEnd) { output.append(contentsOf: $0) }
  }

  package func decoded() throws -> Beacon {
    try Mapper().decode(Beacon.self, from: withBytes(0..<storage.header.rowEnd) { Data($0) })
  }

  var point: Point? {
    let point = Point(x: storage.header.longitude, y: storage.header.latitude)
    return point.x.isNaN ? nil : point
  }

  var accuracy: Double? {
    storage.header.accuracy.isNaN ? nil : Double(storage.header.accuracy)
  }

  private func withBytes<Value>(
    _ range: Range<Int32>, _ body: (UnsafeBufferPointer<UInt8>) -> Value
  )
    -> Value
  {
    storage.withUnsafeMutablePointerToElements {
      body(UnsafeBufferPointer(start: $0 + Int(range.lowerBound), count: range.count))
    }
  }

  private func text(_ range: Range<Int32>) -> String {
    withBytes(range) { String(decoding: $0, as: UTF8.self) }
  }
}

extension BeaconEntry: Filterable {
  package var id: BeaconID { storage.header.id }
  package var status: Beacon.Status { storage.header.status }

  package var name: String {
    let range = storage.header.rowEnd..<storage.header.nameEnd
    return range.isEmpty ? id.defaultName : text(range)
  }

  package var floor: String? {
    storage.header.hasFloor ? text(storage.header.nameEnd..<storage.header.floorEnd) : nil
  }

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
