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
}
