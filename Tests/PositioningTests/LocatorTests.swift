import Positioning
import Testing

struct LocatorTests {
  private let home = Spot.home

  private func ring(around phone: Spot) -> [Heard] {
    [(3.0, 0.0), (-3, 0), (0, 3), (0, -3)].map { phone.moved(east: $0, north: $1).heard(-68) }
      + [phone.moved(east: 25).heard(-88)]
  }

  @Test(arguments: [Spot.home, Spot(180, -17), Spot(0, 90), Spot(77, -89.99999)])
  func aPhoneIsAmongItsStrongestBeacons(phone: Spot) {
    let fix = Locator.locate(ring(around: phone))
    #expect(phone.meters(to: fix) < 1)
    #expect(Locator.locate(ring(around: phone).reversed()) == fix)
  }

  @Test(arguments: [60.0, 140, 500, 1e6])
  func aStrongStrayDoesNotDragIt(meters: Double) {
    let stray = home.moved(north: meters).heard(-50)
    #expect(home.meters(to: Locator.locate([stray] + ring(around: home))) < 1)
  }

  @Test func ofTwoDistantBeaconsTheStrongerWins() {
    #expect(home.meters(to: Locator.locate([Spot(20, 50).heard(-80), home.heard(-70)])) < 0.1)
  }

  @Test(arguments: [0, 127, nil])
  func anUnknownSignalIsNotTheStrongest(rssi: Int?) {
    let other = Spot(10.0005, 50)
    let fix = Locator.locate([home.heard(rssi), other.heard(-60)])
    #expect(other.meters(to: fix) < home.meters(to: fix))
  }

  @Test func oneBeaconIsEnoughAndAFaintOneSaysLess() throws {
    let near = try #require(Locator.locate([home.heard(-55)]))
    let far = try #require(Locator.locate([home.heard(-90)]))
    #expect([near.longitude, near.latitude] == [10, 50])
    #expect(near.accuracy < 15 && far.accuracy > 30)
  }

  @Test func theStrongestBeaconsVoteForTheFloor() {
    let heard = [("1", -62), ("2", -70), ("2", -72), (nil, -58)].map { floor, rssi in
      Heard(longitude: 10, latitude: 50, accuracy: 3, rssi: rssi, storey: Storey(floor: floor))
    }
    #expect(Locator.locate(heard)?.storey == Storey(floor: "1"))
    #expect(Locator.locate([home.heard(-50), heard[1]])?.storey == Storey())
  }

  @Test func aBeaconThatWasHeardLongAgoCountsForLittle() {
    let hearings = [(0, 25), (0, 24), (1, 1), (2, 8)].map { beacon, age in
      PhoneReading(
        Transmitter(identity: [UInt8(beacon)], mac: nil), rssi: -60,
        milliseconds: PhoneReading.milliseconds(age: age * second),
        landmark: home.moved(east: [-20, 0, 10][beacon]).heard(nil))
    }
    #expect(home.meters(to: PhoneTracker.locate(hearings, models: [])) < 2.5)
  }

  @Test(arguments: [(40, -60, "1"), (40, -80, nil), (2, -60, nil)])
  func aBeaconsFloorIsWhereItIsOftenAndLoudlyHeard(count: Int, loudest: Int, floor: String?) {
    var tally = FloorTally()
    tally.add(Storey(venue: "v", floor: "1"), count: count, loudest: loudest)
    tally.add(Storey(venue: "v", floor: "2"), count: 90, loudest: -85)
    #expect(tally.storey == Storey(venue: "v", floor: floor))
  }

  @Test func nothingUsableGivesNoFix() {
    #expect(Locator.locate([]) == nil)
    #expect(Locator.locate([Spot(500, 95).heard(-60), Spot(.nan, 0).heard(-60)]) == nil)
  }
}
