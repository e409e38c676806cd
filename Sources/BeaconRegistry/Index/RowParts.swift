import BeaconContract
import Foundation
import RestMapping

/// Where the parts of a beacon's row lie in its compact form: id, point, name, the rest of its
/// JSON, and then a `Slot` for each field.
///
/// A row repeats its point and its id, is a quarter punctuation, and says one of a few things after
/// its minor. So keeping only the parts takes less than half the memory. They are written without
/// `Codable`, which took most of start-up. A test holds the result equal to the contract's own.
struct RowParts {
  private var nameEnd: Int32 = 0
  private var textEnd: Int32 = 0
  private var slotBytes: UInt16 = 0
  private var majorEnd: UInt8 = 0
  private var idEnd: UInt8 = 0
  private var pointEnd: UInt8 = 0
  /// Its place in `Spelling.phrases`.
  private var phrase: UInt8 = 0

  private static let uuidLength = 36
  /// More than all the fixed text of a row.
  private static let punctuation = 160
  fileprivate static let longestPhrase = 100

  var count: Int { Int(textEnd) + Int(slotBytes) }
  /// A JSON string.
  var name: Range<Int> { Int(pointEnd)..<Int(nameEnd) }

  /// Appends the compact form. Given the record, it notes which fields are its.
  init(of beacon: Beacon, record: BeaconRecord?, writingTo writer: inout JSONWriter) {
    let base = writer.bytes.count
    beacon.id.withText { id in
      writer.raw(id)
      (majorEnd, idEnd) = (UInt8(id.lastIndex(of: UInt8(ascii: ":")) ?? 0), UInt8(id.count))
    }
    if let coordinate = beacon.coordinate { writer.pair(coordinate) }
    pointEnd = UInt8(writer.bytes.count - base)
    let spellings = Spelling.ofFields
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: spellings.count * Slot.mostBytes) {
      slots in
      var slotEnd = 0
      for index in spellings.indices {
        let (field, spelling) = (BeaconField(index: index), spellings[index])
        guard let value = beacon[field] else { continue }
        let choice =
          spelling.choices.isEmpty ? nil : spelling.choices.firstIndex { $0 == value.text }
        phrase += UInt8(spelling.weight * (1 + (choice ?? 0)))
        if spelling.weight == 0, index > 0 { writer.raw(spelling.key) }
        let start = writer.bytes.count - base
        if spelling.weight == 0 { writer.value(value) }
        if index == 0 { nameEnd = Int32(writer.bytes.count - base) }
        Slot.write(
          choice.map(FieldValue.integer) ?? value, ofField: index,
          isOwners: record?.fields[field] != nil, writtenIn: start..<writer.bytes.count - base,
          to: slots, at: &slotEnd)
      }
      writer.raw("}}")
      (textEnd, slotBytes) = (Int32(writer.bytes.count - base), UInt16(slotEnd))
      writer.raw(UnsafeBufferPointer(rebasing: slots[..<slotEnd]))
    }
  }

  /// The fields that the row has, in order.
  func slots(in bytes: UnsafePointer<UInt8>) -> Slots {
    Slots(bytes: bytes, offset: Int(textEnd), end: count)
  }

  struct Slots: Sequence, IteratorProtocol {
    fileprivate let bytes: UnsafePointer<UInt8>
    fileprivate var offset: Int
    fileprivate let end: Int

    mutating func next() -> Slot? { offset < end ? Slot(at: &offset, in: bytes) : nil }

    mutating func nextLabel() -> Slot? {
      while let slot = next() {
        if slot.isLabel { return slot }
      }
      return nil
    }
  }

  /// More than the whole row takes.
  @inline(__always)
  var room: Int {
    count + 2 * Int(pointEnd) + Self.punctuation + Self.longestPhrase + Block.scalarCount
  }

  /// Writes the whole row, given the compact form, and returns where it ends.
  ///
  /// Calling `memcpy` for its many short parts would cost more than copying them. So they go in whole
  /// blocks, which read a little way into the parts that follow, and write where those will go.
  @inline(__always)
  func expand(_ bytes: UnsafePointer<UInt8>, to target: UnsafeMutablePointer<UInt8>)
    -> UnsafeMutablePointer<UInt8>
  {
    var next = target
    @inline(__always) func copy(_ source: UnsafePointer<UInt8>, _ count: Int) {
      next.initialize(from: source, count: count)
      next += count
    }
    @inline(__always) func text(_ text: StaticString) {
      copy(text.utf8Start, text.utf8CodeUnitCount)
    }
    @inline(__always) func blocks(_ source: UnsafeRawPointer, _ count: Int) {
      var offset = 0
      repeat {
        let block = source.loadUnaligned(fromByteOffset: offset, as: Block.self)
        UnsafeMutableRawPointer(next).storeBytes(of: block, toByteOffset: offset, as: Block.self)
        offset &+= Block.scalarCount
      } while offset < count
      next += count
    }
    @inline(__always) func part(_ start: Int, _ end: Int) { blocks(bytes + start, end &- start) }
    let (majorEnd, idEnd, pointEnd) = (Int(majorEnd), Int(idEnd), Int(pointEnd))
    text(#"{"id":""#)
    part(0, idEnd)
    if idEnd == pointEnd {
      text(#"","geometry":null,"value":{"name":"#)
    } else {
      text(#"","bbox":["#)
      part(idEnd, pointEnd)
      text(",")
      part(idEnd, pointEnd)
      text(#"],"geometry":{"type":"Point","coordinates":["#)
      part(idEnd, pointEnd)
      text(#"]},"value":{"name":"#)
    }
    part(pointEnd, Int(nameEnd))
    text(#","uuid":""#)
    copy(bytes, Self.uuidLength)
    text(#"","major":"#)
    part(Self.uuidLength + 1, majorEnd)
    text(#","minor":"#)
    part(majorEnd + 1, idEnd)
    let phrase = Spelling.phrases[Int(phrase)]
    if let start = phrase.baseAddress { blocks(start, phrase.count) }
    copy(bytes + Int(nameEnd), Int(textEnd &- nameEnd))
    return next
  }
}

/// No longer than the least that follows a name, which is `,"sightings":0}}`.
private typealias Block = SIMD16<UInt8>

/// How a field is written in a row. These are never freed, so no thread need count references.
private struct Spelling {
  /// With its comma and its colon.
  let key: UnsafeBufferPointer<UInt8>
  let choices: UnsafeBufferPointer<String>
  /// Zero unless it is in the phrase, whose number has a digit for each of its fields.
  let weight: Int

  /// The fields between the name and the first that has many values, each with its values.
  private static let inPhrase = BeaconField.all.dropFirst()
    .prefix { $0.kind == .boolean || !$0.choices.isEmpty }
    .map { field -> [FieldValue?] in
      field.kind == .boolean ? [nil, .boolean(true)] : [nil] + field.choices.map { .text($0) }
    }

  nonisolated(unsafe) static let ofFields = kept(
    BeaconField.all.map { field in
      let isInPhrase = inPhrase.indices.contains(field.index - 1)
      return Spelling(
        key: kept(Array(",\"\(field.name)\":".utf8)), choices: kept(field.choices),
        weight: isInPhrase ? inPhrase[..<(field.index - 1)].reduce(1) { $0 * $1.count } : 0)
    })

  /// Such as `,"status":"active","source":"estimated"`.
  nonisolated(unsafe) static let phrases = kept(
    (0..<inPhrase.reduce(1) { $0 * $1.count }).map { number in
      var writer = JSONWriter()
      for (spelling, values) in zip(ofFields.dropFirst(), inPhrase) {
        guard let value = values[number / spelling.weight % values.count] else { continue }
        writer.raw(spelling.key)
        writer.value(value)
      }
      precondition(writer.bytes.count <= RowParts.longestPhrase)
      let padded = kept(writer.bytes + [UInt8](repeating: 0, count: Block.scalarCount))
      return padded.extracting(..<writer.bytes.count)
    })

  private static func kept<Value>(_ values: [Value]) -> UnsafeBufferPointer<Value> {
    let memory = UnsafeMutableBufferPointer<Value>.allocate(capacity: values.count)
    _ = memory.initialize(from: values)
    return UnsafeBufferPointer(memory)
  }
}

extension BeaconField {
  fileprivate var choices: [String] { if case .choice(let names) = kind { names } else { [] } }
}

/// A field's typed value beside the row's JSON: a byte that says which, and two numbers of varying
/// length. Text is not held twice, so its numbers say where in the JSON it is, or which choice.
struct Slot {
  private let bytes: UnsafePointer<UInt8>
  private let tag: UInt8
  private var first: UInt64 = 0
  private var second: UInt64 = 0

  fileprivate static let mostBytes = 21
  private static let ownersBit: UInt8 = 0x80
  private static let pairBit: UInt8 = 0x40

  var field: BeaconField { BeaconField(index: Int(tag & (Self.pairBit - 1))) }
  /// Whether the owner's record gave it.
  var isOwners: Bool { tag & Self.ownersBit != 0 }

  fileprivate static func write(
    _ value: FieldValue, ofField index: Int, isOwners: Bool, writtenIn json: Range<Int>,
    to slots: UnsafeMutableBufferPointer<UInt8>, at end: inout Int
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
    func put(_ byte: UInt8) { (slots[end], end) = (byte, end + 1) }
    func put(number: UInt64) {
      var rest = number
      while rest > 0x7F {
        put(UInt8(rest & 0x7F) | 0x80)
        rest >>= 7
      }
      put(UInt8(rest))
    }
    put(UInt8(index) | (isOwners ? ownersBit : 0) | (second == nil ? 0 : pairBit))
    put(number: first)
    if let second { put(number: second) }
  }

  fileprivate init(at offset: inout Int, in bytes: UnsafePointer<UInt8>) {
    func number() -> UInt64 {
      var (value, shift): (UInt64, UInt64) = (0, 0)
      repeat {
        value |= UInt64(bytes[offset] & 0x7F) &<< shift
        (offset, shift) = (offset + 1, shift + 7)
      } while bytes[offset - 1] >= 0x80
      return value
    }
    self.bytes = bytes
    tag = bytes[offset]
    offset += 1
    first = number()
    if tag & Self.pairBit != 0 { second = number() }
  }

  /// Whether it holds free text or properties.
  var isLabel: Bool { field.isText || field == .properties }
  private var json: UnsafeBufferPointer<UInt8> {
    .init(start: bytes + Int(first), count: Int(second))
  }

  func isSpelled(as other: Slot) -> Bool { tag == other.tag && json.elementsEqual(other.json) }

  var value: FieldValue? {
    switch field.kind {
    case .text, .label: .text(String(quoted: json))
    case .choice(let names): .text(names[Int(first)])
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
