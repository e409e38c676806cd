import Foundation
import Positioning
import TestSupport
import Testing

struct FlagTests {
  private let home = Spot.home
  private let away = Spot(10, 50.1)

  @Test(arguments: [0, 1, second, 15 * minute, day], [1, 4])
  func aRotatingAddressRaisesNoFlag(step: Int, hearingsEach: Int) {
    let readings = (0..<30 * hearingsEach).map {
      home.reading(at: $0 * step, rssi: -60 - $0 % 7, mac: UInt64($0 / hearingsEach))
    }
    #expect(flags(readings) == "")
  }

  @Test func phonesWhoseClocksDifferDoNotMakeRotationLookShared() {
    let readings = (0..<600).map {
      home.reading(at: $0 * 5 * second + $0 % 2 * 20 * second, mac: UInt64($0 / 180))
    }
    #expect(flags(readings) == "")
  }

  @Test(arguments: [10, second, minute, hour], [2, 20, 235])
  func interleavedAddressesAreShared(step: Int, devices: Int) {
    var random = SeededGenerator(seed: 1)
    let count = devices == 2 ? 8 : 3 * devices
    let readings = (0..<count).map {
      home.moved(east: random.number(0...60), north: random.number(0...40))
        .reading(at: $0 * step, rssi: random.integer(-90..<(-55)), mac: UInt64($0 % devices))
    }
    // Two addresses that overlap for seconds may be one device and two clocks.
    #expect(flags(readings) == (devices == 2 && step < minute ? "" : "shared"))
  }

  @Test(arguments: [-70, -95])
  func twinsAreSharedAndNeverAveraged(rssi: Int) {
    let twin = Spot(20, 50)
    let readings =
      home.readings(5, every: 4 * minute)
      + twin.readings(5, from: 2 * minute, every: 4 * minute, rssi: rssi)
    let estimate = Evidence(readings).estimate
    #expect(flags(readings) == "shared")
    #expect(min(home.meters(to: estimate), twin.meters(to: estimate)) < 0.1)
  }

  @Test func sharedClearsOnceTheTwinHasLongBeenSilent() {
    let twin = away.readings(5, from: hour, every: day)
    #expect(flags(twin + home.readings(20, every: day)) == "shared")
    #expect(flags(twin + home.readings(70, every: day)) == "")
  }

  @Test(arguments: [-50, -70, -95])
  func aMoveIsFollowedAndNeverInBetween(rssi: Int) {
    for count in 1...5 {
      let readings =
        home.readings(50) + away.readings(count, from: 151 * day, every: day, rssi: rssi)
      #expect((count < 3 ? home : away).meters(to: Evidence(readings).estimate) < 0.1)
      #expect(flags(readings) == (count < 3 ? "" : "moved"))
    }
  }

  @Test(arguments: [-50, -70, -95], [hour, 7 * day, 151 * day])
  func movedClearsAfterAboutAMonth(rssi: Int, start: Int) {
    for (days, expected) in [(1, "moved"), (29, "moved"), (41, "")] {
      let later = away.readings(days * 12, from: start, every: 2 * hour, rssi: rssi)
      #expect(flags(home.readings(50) + later) == expected, "after \(days) days")
    }
  }

  @Test func aMoveBetweenTwoSurveysWithoutTimesIsFollowed() {
    var random = SeededGenerator(seed: 2)
    let readings = random.survey(of: home, every: 0) + random.survey(of: away, from: day, every: 0)
    #expect(away.meters(to: Evidence(readings).estimate) < 2)
    #expect(flags(readings) == "moved")
  }

  @Test func oneStaleFixDoesNotUndoAMove() {
    let moved = home.readings(10) + away.readings(5, from: day) + [home.reading(at: 2 * day)]
    for readings in [moved, moved + away.readings(2, from: 3 * day)] {
      #expect(away.meters(to: Evidence(readings).estimate) < 0.1)
      #expect(flags(readings) == "moved")
    }
  }

  @Test(arguments: [(10 * second, ""), (day, "moved")])
  func awayAndBackIsAMoveOnlyIfItLasted(step: Int, expected: String) {
    let readings =
      home.readings(10) + away.readings(4, from: day, every: step) + home.readings(3, from: 9 * day)
    #expect(home.meters(to: Evidence(readings).estimate) < 0.1)
    #expect(flags(readings) == expected)
  }

  @Test(arguments: [(40.0, 1.0), (60, 8), (120, 8), (200, 8), (260, 8)])
  func aShortMoveIsFollowedWithinDays(meters: Double, accuracy: Double) {
    var random = SeededGenerator(seed: 3)
    let new = home.moved(north: meters)
    let readings =
      random.survey(of: home, every: hour, accuracy: accuracy)
      + random.survey(of: new, from: 10 * day, every: 20 * minute, accuracy: accuracy)
    #expect(new.meters(to: Evidence(readings).estimate) < 5)
    #expect(flags(readings) == "moved")
  }

  @Test func oneVisitWithABiasedFixIsNoMove() {
    let biased = home.moved(east: 45).readings(10, from: 5 * day, rssi: -62)
    #expect(flags(home.readings(40, every: hour, rssi: -62) + biased) == "")
  }

  @Test func faintHearingsFromEitherSideAreNoMove() {
    let west = home.moved(east: -35).readings(20, every: 6 * hour, rssi: -88)
    let east = home.moved(east: 35).readings(20, from: 9 * day, every: 6 * hour, rssi: -88)
    #expect(flags(west + east) == "")
  }

  @Test(arguments: [false, true], [0, 1, 2])
  func laterSightingsDoNotDisplaceTheProofOfSharing(byPlace: Bool, order: Int) {
    func rotating(_ count: Int, from start: Int) -> [Reading] {
      (0..<count).map {
        home.reading(at: start + $0 * 5 * minute, rssi: -55, mac: UInt64(start + $0 / 3 + 9))
      }
    }
    let proof = (0..<12).map {
      byPlace
        ? [home, away][$0 % 2].reading(at: 9 * hour + $0 * minute)
        : home.reading(at: 9 * hour + $0 * second, mac: UInt64($0 % 3))
    }
    var readings = rotating(90, from: 0) + proof + rotating(200, from: 10 * hour)
    var random = SeededGenerator(seed: 4)
    if order > 0 { readings = order == 1 ? readings.reversed() : readings.shuffled(using: &random) }
    var (evidence, stored) = (Evidence(), [Reading]())
    for reading in readings { evidence.ingest([reading], stored: &stored) }
    #expect(evidence == Evidence(readings))
    for days in [20, 40, 60, 61] {
      evidence.ingest(rotating(90, from: days * day), stored: &stored)
      #expect(evidence.estimate?.isShared == (days <= 60), "after \(days) days")
    }
  }

  @Test func aPositionIsConfirmedByThreeHearingsThatAgree() {
    let off = home.moved(north: 111)
    let confirmed = (1...3).map { Evidence(off.readings($0)).estimate?.isConfirmed }
    #expect(confirmed == [false, false, true])
    let outvoted = [off.reading(at: hour, rssi: -45)] + home.readings(2, rssi: -95)
    #expect(Evidence(outvoted).estimate?.isConfirmed == false)
  }

  /// The server dates a sighting from the future at the moment of its arrival.
  @Test(arguments: [0, 20 * second], [-30 * minute, -minute, 0, minute])
  func aFewFromAfarDoNotOutweighFreshOnes(step: Int, lastHonest: Int) {
    var random = SeededGenerator(seed: 5)
    let now = 30 * day + 7 * minute
    let wild = (0..<3).map {
      Spot(-70, -30).moved(east: Double($0)).reading(at: now + $0 * step, rssi: -50)
    }
    let readings =
      random.survey(of: home, count: 1000, every: 20 * minute) + wild
      + random.survey(of: home, count: 60, from: now + lastHonest - minute, every: second)
    #expect(home.meters(to: Evidence(readings).estimate) < 2)
    #expect(flags(readings) == "")
  }

  @Test(arguments: [-60, -92], [0, hour])
  func datesAloneShowAMove(rssi: Int, oldStep: Int) {
    let old = (0..<200).map {
      home.moved(east: Double($0 % 9)).reading(at: $0 / 20 * day + $0 % 20 * oldStep, rssi: -60)
    }
    let new = (0..<40).map { away.reading(at: (9 + $0 / 20) * day, rssi: rssi - $0 % 5) }
    #expect(away.meters(to: Evidence(old + new).estimate) < 1)
    #expect(flags(old + new) == "moved")
  }

  /// In the later seeds, wild ones fall together: in a place, before a day's first, or in an address.
  @Test(arguments: Array(0..<300) + [786, 850, 1_842, 1_860, 2_427, 4_531, 15_006, 16_749])
  func twoWildSightingsInAHundredChangeNothing(seed: Int) throws {
    var random = SeededGenerator(seed: UInt64(seed))
    let (truth, count) = (["", "moved", "shared"][seed % 3], random.integer(200..<600))
    let step = [20 * second, minute, 10 * minute, hour][random.integer(0..<4)]
    let rotates = Bool.random(using: &random)
    var readings = random.survey(of: home, count: count, every: step, accuracy: 4)
    for index in readings.indices {
      let address = truth == "shared" ? index % 3 : rotates ? index * step / (15 * minute) : 0
      readings[index].mac = UInt64(address)
    }
    if truth == "moved" { readings += random.survey(of: away, count: 60, from: -2 * day) }
    let now = january + count * step
    let wild = (0..<count / 50).map { _ in
      var reading = readings[random.integer(0..<count)]
      let faults = random.integer(1..<8)
      if faults & 1 != 0 {
        let meters = [150.0, 1000, 20_000, 3_000_000][random.integer(0..<4)] * random.number(1...3)
        let angle = random.number(0...2 * .pi)
        let spot = home.moved(east: meters * cos(angle), north: meters * sin(angle))
        (reading.longitude, reading.latitude) = (spot.longitude, spot.latitude)
        reading.rssi = random.integer(-100..<(-45))
      }
      if faults & 2 != 0 {
        let error = [hour, day, 400 * day][random.integer(0..<3)]
        reading.milliseconds = min(reading.milliseconds + random.integer(-error..<error), now)
      }
      if faults & 4 != 0 { reading.mac = random.next() >> 16 }
      return reading
    }
    let estimate = try #require(Evidence(readings + wild).estimate)
    #expect(home.meters(to: estimate) < 4 && estimate.isConfirmed)
    #expect(flags(readings) == truth)
    #expect(flags(readings + wild) == truth)
  }
}
