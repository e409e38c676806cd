import BeaconContract
import RestMapping

/// Where the parts of a beacon's row lie in its compact form: id, point, name, and the rest.
///
/// A row repeats its point and its UUID and is a quarter punctuation, so keeping only the parts
/// takes two fifths less memory. They are written without `Codable`, which took most of start-up.
/// A test holds the result equal to the contract's own encoding.
struct RowParts {
  private var idEnd: UInt8 = 0
  private var pointEnd: UInt8 = 0
  private var nameEnd: Int32 = 0
  private var floorStart: Int32 = 0
  private var floorEnd: Int32 = 0
  private var end: Int32 = 0

  private static let uuidLength = 36
  /// More than all the fixed text of a row.
  private static let punctuation = 128

  var count: Int { Int(end) }
  /// These two are JSON strings. The floor is empty if there is none.
  var name: Range<Int> { Int(pointEnd)..<Int(nameEnd) }
  var floor: Range<Int> { Int(floorStart)..<Int(floorEnd) }

  /// Writes the compact form to an empty writer.
  init(of beacon: Beacon, writingTo writer: inout JSONWriter) {
    writer.raw(beacon.id.description.utf8)
    idEnd = UInt8(writer.bytes.count)
    if let coordinate = beacon.coordinate { writer.pair(coordinate) }
    pointEnd = UInt8(writer.bytes.count)
    writer.string(beacon.name)
    nameEnd = Int32(writer.bytes.count)
    writer.member(#","major":"#, Int(beacon.id.major)) { $0.number($1) }
    writer.member(#","minor":"#, Int(beacon.id.minor)) { $0.number($1) }
    writer.member(#","status":"#, beacon.status.rawValue) { $0.string($1) }
    writer.member(#","source":"#, beacon.source?.rawValue) { $0.string($1) }
    writer.member(#","accuracy":"#, beacon.accuracy) { $0.number($1) }
    writer.member(#","heard_at":["#, beacon.heardAt) {
      $0.pair($1)
      $0.raw("]")
    }
    writer.member(#","floor":"#, beacon.floor) {
      floorStart = Int32($0.bytes.count)
      $0.string($1)
      floorEnd = Int32($0.bytes.count)
    }
    writer.member(#","sightings":"#, beacon.sightings) { $0.number($1) }
    writer.member(#","first_seen":"#, beacon.firstSeen) { $0.date($1) }
    writer.member(#","last_seen":"#, beacon.lastSeen) { $0.date($1) }
    writer.member(#","battery":"#, beacon.battery) { $0.number($1) }
    writer.member(#","flags":"#, beacon.flags.isEmpty ? nil : beacon.flags) {
      $0.array($1) { $0.string($1.rawValue) }
    }
    if beacon.hasPhoto { writer.raw(#","photo":true"#) }
    writer.member(#","properties":"#, beacon.properties.isEmpty ? nil : beacon.properties) {
      $0.value(.object($1))
    }
    writer.raw("}}")
    end = Int32(writer.bytes.count)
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
        part(name.upperBound..<count)
        written = next - target
      }
    }
  }
}

extension JSONWriter {
  fileprivate mutating func member<Value>(
    _ lead: StaticString, _ value: Value?, write: (inout Self, Value) -> Void
  ) {
    guard let value else { return }
    raw(lead)
    write(&self, value)
  }

  fileprivate mutating func pair(_ coordinate: Coordinate) {
    number(coordinate.longitude)
    raw(",")
    number(coordinate.latitude)
  }
}
