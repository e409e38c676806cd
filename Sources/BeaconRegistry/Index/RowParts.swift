import BeaconContract
import Foundation
import RestMapping

/// Where the parts of a beacon's row lie in its compact form: id, point, name, the rest of its
/// JSON, and then a `Slot` for each field.
///
/// A row repeats its point and its UUID and is a quarter punctuation, so keeping only the parts
/// takes two fifths less memory. They are written without `Codable`, which took most of start-up.
/// A test holds the result equal to the contract's own encoding.
struct RowParts {
  private var idEnd: UInt8 = 0
  private var pointEnd: UInt8 = 0
  private var slotBytes: UInt16 = 0
  private var nameEnd: Int32 = 0
  private var textEnd: Int32 = 0

  private static let uuidLength = 36
  /// More than all the fixed text of a row.
  private static let punctuation = 128

  var count: Int { Int(textEnd) + Int(slotBytes) }
  /// A JSON string.
  var name: Range<Int> { Int(pointEnd)..<Int(nameEnd) }

  /// Writes the compact form to an empty writer. Given the record, it notes which fields are its.
  init(of beacon: Beacon, record: BeaconRecord?, writingTo writer: inout JSONWriter) {
    writer.raw(beacon.id.description.utf8)
    idEnd = UInt8(writer.bytes.count)
    if let coordinate = beacon.coordinate { writer.pair(coordinate) }
    pointEnd = UInt8(writer.bytes.count)
    var slots: [UInt8] = []
    slots.reserveCapacity(64)
    for (index, field) in BeaconField.all.enumerated() {
      guard let value = beacon[field] else { continue }
      if field != .name { writer.key(field.name) }
      let start = writer.bytes.count
      writer.value(value)
      Slot.append(
        value, ofField: index, isOwners: field.isOwners && record?.fields[field] != nil,
        writtenIn: start..<writer.bytes.count, to: &slots)
      guard field == .name else { continue }
      nameEnd = Int32(writer.bytes.count)
      writer.raw(#","major":"#)
      writer.number(Int(beacon.id.major))
      writer.raw(#","minor":"#)
      writer.number(Int(beacon.id.minor))
    }
    writer.raw("}}")
    textEnd = Int32(writer.bytes.count)
    writer.raw(slots)
    slotBytes = UInt16(slots.count)
  }

  /// The fields that the row has, in order, until `body` returns false.
  func forEachSlot(in bytes: UnsafePointer<UInt8>, _ body: (Slot) -> Bool) {
    var offset = Int(textEnd)
    while offset < count, body(Slot(at: &offset, in: bytes)) {}
  }

  /// Appends the whole row, given the compact form.
  @inline(__always)
  func expand(_ bytes: UnsafePointer<UInt8>, to output: inout [UInt8]) {
    let point = Int(idEnd)..<Int(pointEnd)
    let room = count + 2 * point.count + Self.uuidLength + Self.punctuation
    output.append(addingCapacity: room) { span in
      span.withUnsafeMutableBufferPointer { target, written in
        guard let target = target.baseAddress else { return }
        var next = target
        @inline(__always) func copy(_ source: UnsafePointer<UInt8>, _ count: Int) {
          next.initialize(from: source, count: count)
          next += count
        }
        @inline(__always) func text(_ text: StaticString) {
          copy(text.utf8Start, text.utf8CodeUnitCount)
        }
        @inline(__always) func part(_ range: Range<Int>) {
          copy(bytes + range.lowerBound, range.count)
        }
        text(#"{"id":""#)
        part(0..<point.lowerBound)
        if point.isEmpty {
          text(#"","geometry":null,"value":{"name":"#)
        } else {
          text(#"","bbox":["#)
          part(point)
          text(",")
          part(point)
          text(#"],"geometry":{"type":"Point","coordinates":["#)
          part(point)
          text(#"]},"value":{"name":"#)
        }
        part(name)
        text(#","uuid":""#)
        part(0..<Self.uuidLength)
        text("\"")
        part(name.upperBound..<Int(textEnd))
        written = next - target
      }
    }
  }
}

/// A field's typed value beside the row's JSON: a byte that says which, and two numbers of varying
/// length. Text is not held twice, so its numbers say where in the JSON it is.
struct Slot {
  private let bytes: UnsafePointer<UInt8>
  private let tag: UInt8
  private var first: UInt64 = 0
  private var second: UInt64 = 0

  private static let ownersBit: UInt8 = 0x80
  private static let pairBit: UInt8 = 0x40

  var field: BeaconField { BeaconField.all[Int(tag & (Self.pairBit - 1))] }
  /// Whether the owner's record gave it.
  var isOwners: Bool { tag & Self.ownersBit != 0 }

  fileprivate static func append(
    _ value: FieldValue, ofField index: Int, isOwners: Bool, writtenIn json: Range<Int>,
    to slots: inout [UInt8]
  ) {
    let (first, second): (UInt64, UInt64?) =
      switch value {
      case .text, .object: (UInt64(json.lowerBound), UInt64(json.count))
      case .integer(let number): (UInt64(truncatingIfNeeded: number), nil)
      case .number(let number): (number.bitPattern, nil)
      case .time(let time): (UInt64(truncatingIfNeeded: time.milliseconds), nil)
      case .boolean: (1, nil)
      case .point(let point): (point.longitude.bitPattern, point.latitude.bitPattern)
      case .flags(let flags): (UInt64(flags.bits), nil)
      }
    func append(_ number: UInt64) {
      slots.append(UInt8(number & 0x7F) | (number > 0x7F ? 0x80 : 0))
      if number > 0x7F { append(number >> 7) }
    }
    slots.append(UInt8(index) | (isOwners ? ownersBit : 0) | (second == nil ? 0 : pairBit))
    append(first)
    second.map(append)
  }

  fileprivate init(at offset: inout Int, in bytes: UnsafePointer<UInt8>) {
    func number() -> UInt64 {
      let byte = bytes[offset]
      offset += 1
      return byte < 0x80 ? UInt64(byte) : UInt64(byte & 0x7F) | number() << 7
    }
    self.bytes = bytes
    tag = bytes[offset]
    offset += 1
    first = number()
    if tag & Self.pairBit != 0 { second = number() }
  }

  /// Whether it holds free text or properties.
  var isLabel: Bool { field.isText || field.kind == .object }
  private var json: UnsafeBufferPointer<UInt8> {
    .init(start: bytes + Int(first), count: Int(second))
  }

  /// Appends what tells one label from another.
  func append(to output: inout [UInt8]) {
    output.append(tag)
    output += json
  }

  var value: FieldValue? {
    switch field.kind {
    case .text, .label, .choice: .text(String(quoted: json))
    case .object: .object(.rendered(Array(json)))
    case .integer: .integer(Int(truncatingIfNeeded: first))
    case .number: .number(Double(bitPattern: first))
    case .time: .time(Date(milliseconds: Int(truncatingIfNeeded: first)))
    case .boolean: .boolean(true)
    case .flags: .flags([Beacon.Flag](bits: UInt8(first)))
    case .point:
      try? .point(
        Coordinate(longitude: Double(bitPattern: first), latitude: Double(bitPattern: second)))
    }
  }
}

extension String {
  /// The value of a JSON string.
  init(quoted json: UnsafeBufferPointer<UInt8>) {
    self =
      json.contains(UInt8(ascii: "\\"))
      ? (try? JSONNode(parsing: json))?.string ?? ""
      : String(decoding: UnsafeBufferPointer(rebasing: json[1..<json.count - 1]), as: UTF8.self)
  }
}

extension [Beacon.Flag] {
  init(bits: UInt8) {
    self =
      bits == 0
      ? [] : Beacon.Flag.known.enumerated().filter { bits & 1 << $0.offset != 0 }.map(\.element)
  }

  var bits: UInt8 {
    reduce(0) { bits, flag in Beacon.Flag.known.firstIndex(of: flag).map { bits | 1 << $0 } ?? bits
    }
  }
}

extension JSONWriter {
  fileprivate mutating func key(_ name: String) {
    raw(",")
    string(name)
    raw(":")
  }

  fileprivate mutating func value(_ value: FieldValue) {
    switch value {
    case .text(let text): string(text)
    case .integer(let integer): number(integer)
    case .number(let real): number(real)
    case .time(let time): date(time)
    case .object(.rendered(let json)): raw(json)
    default: self.value(value.json)
    }
  }

  fileprivate mutating func pair(_ coordinate: Coordinate) {
    number(coordinate.longitude)
    raw(",")
    number(coordinate.latitude)
  }
}
