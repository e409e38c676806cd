import Positioning
import TestSupport
import Testing

struct EstimateTests {
  private let home = Spot.home

  @Test(arguments: [
    Spot.home, Spot(180, -17), Spot(-179.99999, 65), Spot(0, 90), Spot(120, -89.99995),
    Spot(30, 89.00001), Spot(0.0001, 0),
  ])
  func aSurveyFindsTheBeaconAnywhere(beacon: Spot) throws {
    var random = SeededGenerator(seed: 1)
    let estimate = try #require(Evidence(random.survey(of: beacon)).estimate)
    #expect(beacon.meters(to: estimate) < 2)
    #expect(abs(estimate.longitude) <= 180 && abs(estimate.latitude) <= 90)
    #expect(!estimate.isMoved && !estimate.isShared)
  }

  @Test(arguments: [0, 40, 3 * second, hour], [80.0, 240, 5000])
  func aStrongWildFixIsIgnoredWhateverTheTimes(step: Int, meters: Double) {
    var random = SeededGenerator(seed: 2)
    let wild = home.moved(east: meters).reading(at: 199 * step, rssi: -45, accuracy: 1)
    let readings = random.survey(of: home, every: step) + [wild]
    #expect(home.meters(to: Evidence(readings).estimate) < 2)
    #expect(flags(readings) == "")
  }

  @Test func poorFixesAreAveraged() {
    var random = SeededGenerator(seed: 3)
    let errors = (0..<21).map { _ in
      home.meters(to: Evidence(random.survey(of: home, every: minute, accuracy: 12)).estimate)
    }
    // One such fix is 9 m out, and a plain mean 7 m.
    #expect(errors.sorted()[10] < 3.5)
  }

  @Test func aDistantGatewayDoesNotOutvoteAWalkPast() {
    let gateway = home.moved(east: 60).readings(500, from: hour, every: hour, rssi: -92)
    let readings = home.readings(3, rssi: -60) + gateway
    #expect(home.meters(to: Evidence(readings).estimate) < 2)
    #expect(flags(readings) == "")
  }

  @Test(arguments: [127, 0, nil, Int.max], [0, minute])
  func anUnknownSignalIsNotTheStrongest(rssi: Int?, step: Int) {
    let odd = Spot(10.0005, 50).reading(at: 5 * step, rssi: rssi)
    #expect(home.meters(to: Evidence(home.readings(5, every: step) + [odd]).estimate) < 6)
  }

  @Test(arguments: [nil, -70, Int.min], [nil, 0, 100.0])
  func oneReadingPlacesABeacon(rssi: Int?, accuracy: Double?) throws {
    let reading = Spot(21.01220004, 45.25).reading(at: 0, rssi: rssi, accuracy: accuracy)
    let estimate = try #require(Evidence([reading]).estimate)
    #expect([estimate.longitude, estimate.latitude] == [21.0122, 45.25])
    #expect(estimate.accuracy > accuracy ?? 10)
    #expect(estimate.accuracy == (estimate.accuracy * 10).rounded() / 10)
  }

  @Test func unusableFixesPlaceNothing() {
    let vague = [100.1, -1, .nan, .infinity].map { home.reading(at: 0, accuracy: $0) }
    let nowhere = [Spot(0, 0), Spot(181, 0), Spot(1, -91), Spot(.nan, 1), Spot(1, .infinity)]
    let evidence = Evidence(vague + nowhere.map { $0.reading(at: 0) })
    #expect(evidence == Evidence())
    #expect(evidence.estimate == nil)
  }
}
