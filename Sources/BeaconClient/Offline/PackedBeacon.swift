import Foundation
import SpatialIndex

/// A beacon in a fifth of the memory that `Beacon` takes. This form is never stored.
struct PackedBeacon: Sendable {
  let id: BeaconID
  /// The position, and then for each field that it has: its place in the table, a length, and its
  /// value.
  private let bytes: [UInt8]

  init(_ beacon: Beacon) {
    var bytes: [UInt8] = []
    func append(_ value: some BitwiseCopyable) { withUnsafeBytes(of: value) { bytes += $0 } }
    append((beacon.coordinate?.longitude ?? .nan, beacon.coordinate?.latitude ?? .nan))
    for (index, field) in BeaconField.all.enumerated() {
      guard let value = beacon[field] else { continue }
      let content = Self.content(of: value)
      append(UInt32(content.count << 8 | index))
      bytes += content
    }
    id = beacon.id
    // A copy has no spare capacity.
    self.bytes = bytes.withUnsafeBufferPointer { Array($0) }
  }

  var beacon: Beacon {
    var beacon = Beacon(id: id, name: "")
    beacon.coordinate = coordinate
    forEachField { field, content in beacon[field] = Self.value(of: field, in: content) }
    return beacon
  }

  var point: Point? {
    let (x, y) = bytes.withUnsafeBytes { $0.loadUnaligned(as: (Double, Double).self) }
    return x.isNaN ? nil : Point(x: x, y: y)
  }

  func saysTheSame(as other: Self) -> Bool { bytes == other.bytes }

  private func forEachField(_ body: (BeaconField, UnsafeRawBufferPointer) -> Void) {
    bytes.withUnsafeBytes { bytes in
      var offset = 16
      while offset < bytes.count {
        let word = Int(bytes.loadUnaligned(fromByteOffset: offset, as: UInt32.self))
        offset += 4 + word >> 8
        body(BeaconField.all[word & 0xFF], .init(rebasing: bytes[offset - word >> 8..<offset]))
      }
    }
  }

  private static func content(of value: FieldValue) -> [UInt8] {
    func bytes(_ value: some BitwiseCopyable) -> [UInt8] {
      withUnsafeBytes(of: value) { Array($0) }
    }
    return switch value {
    case .text(let text): Array(text.utf8)
    case .integer(let number): bytes(number)
    case .number(let number): bytes(number)
    case .time(let time): bytes(time.timeIntervalSinceReferenceDate)
    case .boolean: []
    case .point(let point): bytes((point.longitude, point.latitude))
    case .flags, .object: Array(value.json.description.utf8)
    }
  }

  private static func value(of field: BeaconField, in content: UnsafeRawBufferPointer)
    -> FieldValue?
  {
    switch field.kind {
    case .text, .label, .choice: return .text(String(decoding: content, as: UTF8.self))
    case .integer: return .integer(content.loadUnaligned(as: Int.self))
    case .number: return .number(content.loadUnaligned(as: Double.self))
    case .time:
      return .time(Date(timeIntervalSinceReferenceDate: content.loadUnaligned(as: Double.self)))
    case .boolean: return .boolean(true)
    case .point:
      let (longitude, latitude) = content.loadUnaligned(as: (Double, Double).self)
      return try? .point(Coordinate(longitude: longitude, latitude: latitude))
    case .flags: return try? .flags(Mapper().decode([Beacon.Flag].self, from: Data(content)))
    case .object: return .object(.rendered(Array(content)))
    }
  }
}

extension PackedBeacon: Filterable {
  var name: String { self[.name]?.text ?? "" }
  var status: Beacon.Status { self[.status]?.text.flatMap(Beacon.Status.init) ?? .active }
  var coordinate: Coordinate? { point.flatMap { try? Coordinate(longitude: $0.x, latitude: $0.y) } }
  var lastSeen: Date? { if case .time(let time) = self[.lastSeen] { time } else { nil } }
  var flags: [Beacon.Flag] { if case .flags(let flags) = self[.flags] { flags } else { [] } }

  subscript(wanted: BeaconField) -> FieldValue? {
    var found: FieldValue?
    forEachField { if $0 == wanted { found = Self.value(of: $0, in: $1) } }
    return found
  }
}

extension PackedBeacon: Keyed, Indexable {
  var key: BeaconID { id }

  static func == (first: Self, second: Self) -> Bool { first.id == second.id }
  static func < (first: Self, second: Self) -> Bool { first.id < second.id }
}
