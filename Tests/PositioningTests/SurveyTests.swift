import Foundation
import TestSupport
import Testing

@testable import Positioning

/// Two floors of a 60 by 12 m hall, each with six beacons, in which signals have 4 dB of noise.
struct Hall {
  static let frame = FloorFrame(near: (10, 50))
  static let frames = ["0": frame, "1": frame]

  var random: SeededGenerator
  /// The beacons have one identity, and differ only in their addresses.
  var isShared = false

  func transmitter(_ beacon: Int) -> Transmitter {
    Transmitter(
      identity: [isShared ? 0 : UInt8(beacon)], mac: isShared ? UInt64(beacon + 1) : nil)
  }

  func spot(of beacon: Int) -> Offset {
    Offset(5 + 10 * Double(beacon % 6), Double(beacon % 2) * 12)
  }

  mutating func scan(at offset: Offset, floor: Int, gain: Double = 0) -> [(beacon: Int, rssi: Int)]
  {
    (0..<12).compactMap { beacon in
      let loss = 12 * log10((spot(of: beacon) - offset).squaredLength + 1)
      let rssi = -58 - loss - (beacon / 6 == floor ? 0 : 18) + random.gaussian(4) + gain
      return rssi < -95 ? nil : (beacon, Int(rssi))
    }
  }

  mutating func survey() -> [SurveyReading] {
    (0..<1200).flatMap { step in
      let (floor, along) = (step / 600, Double(step % 120))
      let offset = Offset(min(along, 120 - along), Double(step % 600 / 120) * 3)
      let point = FloorPoint(floor: FloorPoint.floor(named: "\(floor)"), x: offset.x, y: offset.y)
      return scan(at: offset, floor: floor).compactMap {
        SurveyReading(
          transmitter($0.beacon), at: point, rssi: $0.rssi, milliseconds: january + step * second)
      }
    }
  }

  /// The readings of 20 s of walking east, which ends at `end` and at time zero.
  mutating func walk(to end: Offset, floor: Int, gain: Double = 0) -> [PhoneReading] {
    (0..<20).reversed().flatMap { age in
      scan(at: Offset(max(end.x - Double(age), 0), end.y), floor: floor, gain: gain).map {
        PhoneReading(
          transmitter($0.beacon), rssi: $0.rssi,
          milliseconds: PhoneReading.milliseconds(age: age * 1001),
          isShared: isShared)
      }
    }
  }

  static func meters(from offset: Offset, to fix: Fix?) -> Double {
    let (longitude, latitude) = frame.position(of: FloorPoint(floor: 0, x: offset.x, y: offset.y))
    return Spot(longitude, latitude).meters(to: fix)
  }
}

struct SurveyTests {
  private static let readings = {
    var hall = Hall(random: SeededGenerator(seed: 1))
    return hall.survey()
  }()
  private static let model = VenueModel(
    venue: "hall", survey: Survey(readings), frames: Hall.frames)

  @Test(arguments: [(false, 0.0), (true, 0), (false, 6)])
  func aWalkerIsFoundOnTheRightFloorAndInsideTheRadius(isShared: Bool, gain: Double) throws {
    var hall = Hall(random: SeededGenerator(seed: 2), isShared: isShared)
    let model =
      isShared
      ? VenueModel(venue: "hall", survey: Survey(hall.survey()), frames: Hall.frames) : Self.model
    var (errors, inside) = ([Double](), 0)
    for round in 0..<20 {
      let end = Offset(hall.random.number(5...55), hall.random.number(0...12))
      let walk = hall.walk(to: end, floor: round % 2, gain: gain)
      let fix = try #require(PhoneTracker.locate(walk, models: [model]))
      #expect(fix.storey == Storey(venue: "hall", floor: "\(round % 2)"))
      errors.append(Hall.meters(from: end, to: fix))
      inside += errors[round] <= fix.accuracy ? 1 : 0
    }
    #expect(errors.sorted()[10] < 5 && inside >= 17)
    let accuracy = try #require(model.accuracy)
    #expect(
      (2...5).contains(accuracy.medianError) && accuracy.medianRadius < 10
        && accuracy.rightFloor > 0.95)
  }

  @Test func orderAndADownloadChangeNoAnswer() throws {
    var hall = Hall(random: SeededGenerator(seed: 3))
    let shuffled = Survey(Self.readings.shuffled(using: &hall.random))
    let other = VenueModel(venue: "hall", survey: shuffled, frames: Hall.frames)
    #expect(other.bytes == Self.model.bytes && other.accuracy == Self.model.accuracy)
    let walk = hall.walk(to: Offset(30, 4), floor: 1)
    let fix = try #require(PhoneTracker.locate(walk, models: [Self.model]))
    let downloaded = try VenueModel(bytes: other.bytes)
    #expect(PhoneTracker.locate(walk.shuffled(using: &hall.random), models: [downloaded]) == fix)
  }

  @Test func aTrackerGivesTheAnswersOfRequestsAndFollowsAChangeOfFloor() {
    var hall = Hall(random: SeededGenerator(seed: 4))
    let walk = hall.walk(to: Offset(40, 6), floor: 0)
    var tracker = PhoneTracker(models: [Self.model])
    for end in stride(from: 7, to: walk.count, by: 7) {
      tracker.hear(Array(walk[end - 7..<end]))
      #expect(tracker.fix() == PhoneTracker.locate(Array(walk[..<end]), models: [Self.model]))
    }
    for step in 0..<6 {
      let scan = hall.scan(at: Offset(40, 6), floor: 1)
      tracker.hear(
        scan.map {
          PhoneReading(hall.transmitter($0.beacon), rssi: $0.rssi, milliseconds: step * second)
        })
    }
    #expect(tracker.fix()?.storey.floor == "1")
  }

  @Test func beyondTheSurveyTheBeaconsPositionsAnswer() {
    let hall = Hall(random: SeededGenerator(seed: 5))
    var landmark = Spot(11, 51).heard(nil)
    landmark.storey = Storey(venue: "annex", floor: "2")
    let faint = PhoneReading(hall.transmitter(0), rssi: -93, milliseconds: 0)
    let near = PhoneReading(hall.transmitter(99), rssi: -60, milliseconds: 0, landmark: landmark)
    #expect(PhoneTracker.locate([faint], models: [Self.model])?.storey.venue == "hall")
    #expect(PhoneTracker.locate([faint, near], models: [Self.model])?.storey == landmark.storey)
    let shared = PhoneReading(hall.transmitter(0), rssi: -60, milliseconds: 0, isShared: true)
    #expect(PhoneTracker.locate([shared], models: [Self.model]) == nil)
  }

  @Test func realigningAFloorCarriesItsAnswersAlong() throws {
    var hall = Hall(random: SeededGenerator(seed: 6))
    let walk = hall.walk(to: Offset(30, 4), floor: 0)
    let before = try #require(PhoneTracker.locate(walk, models: [Self.model]))
    // A quarter turn and twice the size, onto the 180th meridian.
    func move(_ position: FloorFrame.Position) -> Spot {
      let point = Hall.frame.point(at: position, onFloor: 0)
      return Spot(179.9999, -17).moved(east: 2 * point.y, north: -2 * point.x)
    }
    var model = Self.model
    model.frames["0"] = Hall.frame.carried(with: Self.readings.map(\.cell)) {
      (move($0).longitude, move($0).latitude)
    }
    let after = try #require(PhoneTracker.locate(walk, models: [model]))
    #expect(move((before.longitude, before.latitude)).meters(to: after) < 0.1)
    #expect(abs(after.accuracy - 2 * before.accuracy) < 0.2)
  }

  @Test func coverageTellsAWellWalkedCellFromALonelyOne() throws {
    let point = FloorPoint(floor: FloorPoint.floor(named: "0"), x: 101, y: 1)
    let lonely = SurveyReading(Self.readings[0].transmitter, at: point, rssi: -90, milliseconds: 0)
    let survey = Survey(Self.readings + [try #require(lonely)])
    let cells = VenueModel(venue: "hall", survey: survey, frames: Hall.frames).coverage(
      ofFloor: "0")
    #expect(cells.count == 31 * 5 + 1)
    #expect(cells.filter(\.isThin).map(\.readings) == [1])
  }

  @Test(arguments: [(8.0, 1), (300, 3), (59_000, 1), (50, 400)])
  func aMapIsSmallAndTheSameInAnyBatches(meters: Double, floors: Int) throws {
    var random = SeededGenerator(seed: 7)
    let readings = (0..<1500).compactMap { _ in
      let floor = FloorPoint.floor(named: "\(random.integer(0..<floors))")
      let point = FloorPoint(
        floor: floor, x: random.number(-meters...meters), y: random.number(-meters...meters))
      return SurveyReading(
        Self.readings[0].transmitter, at: point, rssi: random.integer(-200..<0), milliseconds: 0)
    }
    var map = RadioMap()
    for start in stride(from: 1400, through: 0, by: -100) {
      map = RadioMap(merging: [
        try RadioMap(bytes: map.bytes), RadioMap(readings[start..<start + 100]),
      ])
      #expect(map.bytes.count <= RadioMap.mostBytes)
    }
    if floors < 100 { #expect(map == RadioMap(readings)) }
  }

  @Test func aRotatingAddressMakesOnlySoManyMaps() {
    let readings = (1...3000).compactMap {
      SurveyReading(
        Transmitter(identity: [1], mac: UInt64($0)), at: Self.readings[0].point, rssi: -70,
        milliseconds: 0)
    }
    let maps = Survey(readings).maps
    #expect(maps.count == Survey.mostAddresses + 1)
    #expect(RadioMap(merging: maps.values).tallies.map(\.count) == [3000])
  }

  /// Two readings of -70 and -80 dBm in one cell. Never change this.
  @Test func theFirstStoredMapIsReadWhole() throws {
    let map = try RadioMap(bytes: [1, 0, 0x81, 0x80, 0x82, 0x80, 0x78, 2, 0x96, 1])
    #expect(map.tallies.map(\.cell.center) == [FloorPoint(floor: 7, x: 3, y: 1)])
    #expect(map.tallies.map { [$0.count, $0.loss] } == [[2, 150]])
    #expect(FloorPoint.floor(named: "B1") == 4_218_751_966)
    let transmitter = Transmitter(identity: [1, 2, 3], mac: 0xC200_0000_0001)
    #expect(
      [transmitter.identity, transmitter.address] == [8_280_213_229_034_710_415, 900_334_545_398])
  }

  @Test func damagedBytesAreRefusedOrHarmless() {
    var hall = Hall(random: SeededGenerator(seed: 8))
    let survey = Survey(Array(Self.readings.prefix(30)))
    let bytes = VenueModel(venue: "hall", survey: survey, frames: Hall.frames).bytes
    let walk = Array(hall.walk(to: .zero, floor: 0).suffix(8))
    for index in bytes.indices {
      #expect((try? VenueModel(bytes: Array(bytes[..<index]))) == nil)
      var damaged = bytes
      damaged[index] ^= 1 << hall.random.integer(0..<8)
      let fix = PhoneTracker.locate(walk, models: (try? [VenueModel(bytes: damaged)]) ?? [])
      #expect(fix.map { abs($0.longitude) <= 180 && abs($0.latitude) <= 90 } ?? true)
    }
  }

  @Test func theRoughLogarithmIsClose() {
    let numbers = (0..<2000).map { pow(Float(1.01), Float($0)) }
    #expect(numbers.allSatisfy { abs(roughLog2($0) - log2($0)) < 0.01 })
  }
}
