import Foundation
import Positioning
import TestSupport
import Testing

/// A tag that gateways hear each second with 6 dB of noise. The zones meet 5 m east of home.
private struct Ward {
  var random: SeededGenerator
  let gateways: [(east: Double, north: Double, floor: Int)]
  var follower = TagFollower()
  var time = january

  static func zone(longitude: Double, latitude: Double, storey: Storey) -> String? {
    longitude < Spot.home.moved(east: 5).longitude ? "west" : "east"
  }

  /// The changes while the tag rests, on a floor that may lie between two.
  mutating func rest(east: Double, floor: Double = 0, seconds: Int, every step: Int = 1) -> [TagFix]
  {
    stride(from: 0, to: seconds, by: step).flatMap { _ in
      time += step * second
      let readings = gateways.enumerated().map { index, gateway in
        let loss = 12 * log10(pow(gateway.east - east, 2) + pow(gateway.north, 2) + 2)
        let rssi = -55 - loss - 15 * abs(Double(gateway.floor) - floor) + random.gaussian(6)
        let spot = Spot.home.moved(east: gateway.east, north: gateway.north)
        return TagReading(
          milliseconds: time + 37 * index, gateway: "g\(index)", longitude: spot.longitude,
          latitude: spot.latitude, storey: Storey(venue: "v", floor: "\(gateway.floor)"),
          rssi: Int(rssi))
      }
      return follower.add(readings, zones: Self.zone)
    }
  }
}

struct TagTests {
  private static let layouts: [[(east: Double, north: Double, floor: Int)]] = [
    [(0, 0, 0), (10, 0, 0)], [(0, 2, 0), (0, -2, 0), (10, 2, 0), (10, -2, 0), (20, 0, 0)],
    [(5, 0, 0), (5, 0, 1)],
  ]

  @Test(arguments: 0..<9, [1, 20])
  func aTagAtRestOnABorderHardlyChanges(seed: Int, step: Int) {
    var ward = Ward(random: SeededGenerator(seed: UInt64(seed)), gateways: Self.layouts[seed % 3])
    let isStairs = seed % 3 == 2
    let changes = ward.rest(
      east: isStairs ? 3 : 5, floor: isStairs ? 0.5 : 0, seconds: 3600, every: step)
    let steps = zip(changes, changes.dropFirst())
    #expect(steps.count { ($0.zone, $0.storey) != ($1.zone, $1.storey) } <= 3)
  }

  @Test(arguments: 0..<60)
  func aTagThatMovesIsThereWithinFifteenSeconds(seed: Int) {
    var ward = Ward(random: SeededGenerator(seed: UInt64(seed)), gateways: Self.layouts[seed % 3])
    let isStairs = seed % 3 == 2
    _ = ward.rest(east: 1, seconds: 90)
    #expect(
      ward.follower.fix?.storey.floor == "0" && (isStairs || ward.follower.fix?.zone == "west"))
    _ = ward.rest(east: isStairs ? 1 : 9, floor: isStairs ? 1 : 0, seconds: 15)
    #expect(isStairs ? ward.follower.fix?.storey.floor == "1" : ward.follower.fix?.zone == "east")
  }

  @Test func lateReadingsDoNotDragItBack() {
    var ward = Ward(random: SeededGenerator(seed: 1), gateways: Self.layouts[0])
    _ = ward.rest(east: 10, seconds: 30)
    let before = ward.follower
    let late = [("g0", 3 * second), ("other", 11 * second), (nil, hour)].map { gateway, age in
      TagReading(
        milliseconds: ward.time - age, gateway: gateway, longitude: 10, latitude: 50, rssi: -35)
    }
    #expect(ward.follower.add(late, zones: Ward.zone).isEmpty)
    #expect(ward.follower == before)
  }

  @Test func passingPhonesPlaceItAndItsStateStaysSmall() throws {
    var follower = TagFollower()
    for step in 0..<200 {
      let spot = Spot.home.moved(north: Double(step / 50) * 900 + Double(step % 50) * 4)
      let reading = TagReading(
        milliseconds: january + step / 50 * minute + step % 50 * 500, gateway: nil,
        longitude: spot.longitude, latitude: spot.latitude, accuracy: 5, rssi: -70)
      follower.add([reading], zones: Ward.zone)
      let fix = try #require(follower.fix)
      #expect(spot.meters(to: fix) < 25 && fix.gateway == nil)
      #expect(try TagFollower(bytes: follower.bytes) == follower && follower.bytes.count < 2200)
    }
  }
}
