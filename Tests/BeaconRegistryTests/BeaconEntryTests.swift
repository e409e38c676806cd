import BeaconContract
import Foundation
import RestMapping
import TestSupport
import Testing

@testable import BeaconRegistry

struct BeaconEntryTests {
  @Test func theCompactRowIsTheContractsRow() throws {
    var random = SeededGenerator(seed: 1)
    for _ in 0..<2_000 {
      let beacon = try random.beacon()
      let entry = BeaconEntry(beacon)
      var row = Array("before".utf8)
      entry.appendRow(to: &row)
      #expect(row == "before".utf8 + Array(try Mapper().encode(beacon)))
      #expect(entry.name == beacon.name)
      #expect(entry.row == beacon)
      for field in BeaconField.all { #expect(entry[field] == beacon[field]) }
      #expect(entry.coordinate == beacon.coordinate)
    }
  }

  /// All but the id, the position and the distance.
  @Test func everyPropertyOfABeaconIsInTheTableOfFields() throws {
    #expect(Mirror(reflecting: Beacon(id: .blank)).children.count == BeaconField.all.count + 3)
  }
}

extension SeededGenerator {
  private mutating func maybe<Value>(_ values: Value...) -> Value? {
    Bool.random(using: &self) ? values.randomElement(using: &self) : nil
  }

  private mutating func text() -> String? {
    maybe("", "Café 🚪", "\"a\"\\\n\u{0}", String(repeating: "long", count: 100))
  }

  private mutating func coordinate() throws -> Coordinate? {
    try maybe(
      Coordinate(longitude: .random(in: -180...180, using: &self), latitude: 45),
      Coordinate(longitude: -.leastNormalMagnitude, latitude: -1.2345678901234567e-5))
  }

  fileprivate mutating func beacon() throws -> Beacon {
    let id = BeaconID(bytes: (0..<20).map { _ in .random(in: 0...255, using: &self) })
    var beacon = Beacon(id: try #require(id), name: text())
    beacon.coordinate = try coordinate()
    beacon.heardAt = try coordinate()
    beacon.status = maybe(.planned, .retired) ?? .active
    beacon.source = maybe(.surveyed, .estimated)
    beacon.accuracy = maybe(0, 4.2, 1e7)
    for field in BeaconField.all where field.isText { beacon[field] = text().map(FieldValue.text) }
    beacon.sightings = maybe(1, 1_000_000_000_000) ?? 0
    beacon.firstSeen = maybe(Date(timeIntervalSince1970: 0))
    beacon.lastSeen = maybe(Date(timeIntervalSince1970: 1_767_225_600.5))
    beacon.battery = maybe(0, 100)
    beacon.voltage = maybe(2.95)
    beacon.flags = maybe([.moved], Beacon.Flag.known) ?? []
    beacon.hasPhoto = .random(using: &self)
    let properties: JSONObject = ["a\"": [1, .null, ["b": 0.5]], "": true]
    beacon.properties = maybe(properties) ?? [:]
    return beacon
  }
}
