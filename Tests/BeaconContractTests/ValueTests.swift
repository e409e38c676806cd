import BeaconContract
import Foundation
import RestMapping
import RestRouting
import TestSupport
import Testing

@Suite struct ValueTests {
  private static let uuid = "00112233-4455-6677-8899-aabbccddeeff"
  private static let identity = "00112233445566778899aabbccddeeffa1300102"

  @Test(arguments: [
    "4c000215\(identity)c5", "0201061aff4c000215\(identity)c5000000", "1bff1801beac\(identity)c500",
    "0x4C 00 02 15 \(identity.uppercased()) C5",
  ])
  func aFrameIsFoundAloneOrInItsPacket(hex: String) throws {
    let frame = try Advertisement(hex: hex)
    #expect((frame.beacon.description, frame.txPower) == ("\(Self.uuid):41264:258", -59))
  }

  /// Upper case takes the long way.
  @Test func theShortCutForIDsAgreesWithTheLongWay() {
    var random = SeededGenerator(seed: 1)
    for _ in 0..<2_000 {
      let id = random.beaconID()
      #expect(id.description == "\(id.uuid.uuidString.lowercased()):\(id.major):\(id.minor)")
      var bytes = Array(id.description.utf8)
      if random.flip() {
        bytes[random.integer(0...bytes.count - 1)] = random.pick(Array("09afg:-+ /`@GqP".utf8))
      }
      let text = String(decoding: bytes, as: UTF8.self)
      #expect(BeaconID(text) == BeaconID(text.uppercased()), "\(text)")
    }
  }

  @Test func aPowerByteThatHoldsVoltsIsNoPower() throws {
    #expect(try Advertisement(hex: "4c000215\(Self.identity)1e").txPower == nil)
  }

  @Test func everyFrameThatIsCutShortIsRefused() {
    let packet = "0201061aff4c000215\(Self.identity)c5"
    for length in 0..<packet.count {
      #expect(throws: InvalidValue.self) { try Advertisement(hex: String(packet.prefix(length))) }
    }
  }

  @Test(arguments: [
    "", uuid, "\(uuid):1", "\(uuid):1:2:3", "\(uuid):-1:2", "\(uuid):1:65536", "\(uuid):1: 2",
    "0011:1:2",
  ])
  func otherTextIsNoBeaconID(text: String) {
    #expect(BeaconID(text) == nil)
  }

  @Test func idsRoundTripAndSortAsTheirBytesDo() {
    var random = SeededGenerator(seed: 4)
    let fleet = random.beaconID().uuid
    let ids = (0..<300).map {
      $0 < 150
        ? random.beaconID() : BeaconID(uuid: fleet, major: random.part() % 3, minor: random.part())
    }
    #expect(ids.allSatisfy { BeaconID($0.description) == $0 && BeaconID(bytes: $0.bytes) == $0 })
    #expect(ids.sorted() == ids.sorted { $0.bytes.lexicographicallyPrecedes($1.bytes) })
  }

  @Test func aBoxHoldsItsEdgesAndMayCross180() throws {
    let box = try BoundingBox(parsing: "179, -18, -179, -16")
    let inside = try [179, 180, -180, -179, 0, 178.9].map {
      box.contains(try Coordinate(longitude: $0, latitude: -16))
    }
    #expect(inside == [true, true, true, true, false, false])
    #expect(throws: InvalidValue.self) { try Coordinate(longitude: .nan, latitude: 0) }
  }

  @Test func bodiesAndRowsComeBackFromJSON() throws {
    var random = SeededGenerator(seed: 6)
    func check<Value: Codable & Equatable>(_ value: Value) throws {
      try #require(Mapper().decode(Value.self, from: Mapper().encode(value)) == value)
    }
    for _ in 0..<200 {
      try check(
        Sighting(
          beacon: random.beaconID(), coordinate: random.coordinate(),
          accuracy: random.maybe { $0.number(0...500) },
          rssi: random.maybe { $0.integer(-127...127) },
          txPower: random.maybe { $0.integer(-127...0) },
          observedAt: random.maybe { $0.time() }, mac: random.maybe { MACAddress(bits: $0.next()) },
          battery: random.maybe { $0.integer(0...100) }, name: random.maybe { $0.text() }))
      let edit = try BeaconEdit(
        name: random.pick([.keep, .clear, .set("a")]),
        coordinate: random.maybe { .set(try $0.coordinate()) } ?? .clear,
        floor: random.pick([.keep, .clear, .set("099")]),
        status: random.pick([.keep, .clear, .set(.planned)]),
        properties: random.pick([.keep, .clear, .set(["a": .null, "b": [1.5]])]))
      var registration = Registration(id: random.beaconID(), edit: edit)
      registration.observed = random.maybe { Observed(sightings: 3, lastSeen: $0.time()) }
      try check(registration)
      var beacon = Beacon(id: random.beaconID(), name: random.text())
      beacon.coordinate = try random.maybe { try $0.coordinate() }
      beacon.lastSeen = random.maybe { $0.time() }
      beacon.flags = random.pick([[], [.moved, .init(rawValue: "from_a_later_server")]])
      try check(beacon)
    }
  }

  @Test(arguments: [(1_767_225_600.0, 1_767_225_600.0), (1_767_225_601, 1_767_225_598)])
  func anAgeDoesNotTurnADateIntoItsEve(reported: Double, heard: Double) {
    let time = Geosubmit.time(milliseconds: reported * 1_000, age: 3_000)
    #expect(time.timeIntervalSince1970 == heard)
  }

  @Test func aStaleFixIsWidenedAndATimestampInSecondsIsRefused() throws {
    func sighting(timestamp: Int, fixAge: Int) throws -> Sighting? {
      let report = """
        {"timestamp":\(timestamp),"position":{"latitude":50,"longitude":10,"accuracy":5,"age":\(fixAge),"speed":2},
         "bluetoothBeacons":[{"id1":"\(Self.uuid)","id2":"1","id3":"2"}]}
        """
      return try Geosubmit.sightings(in: JSONNode(parsing: Array(report.utf8))).first?.get()
    }
    #expect(try sighting(timestamp: 1_760_000_000_000, fixAge: 400)?.accuracy == 5)
    #expect(try sighting(timestamp: 1_760_000_000_000, fixAge: 60_000)?.accuracy == 125)
    let refusal = #expect(throws: InvalidValue.self) {
      try sighting(timestamp: 1_760_000_000, fixAge: 0)
    }
    #expect(refusal?.reason.contains("milliseconds") == true)
  }

  @Test func anAppIsShownAnErrorsReason() {
    let errors: [any Error] = [APIError.notFound("why"), InvalidValue("why"), RequestError("why")]
    #expect(errors.map(\.localizedDescription) == ["why", "why", "why"])
  }
}
