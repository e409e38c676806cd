import BeaconContract
import Foundation
import Positioning
import TestSupport
import Testing
import Thinning

private let start = 1_780_000_000.0
private let fleet = UUID()

private func id(_ number: Int) -> BeaconID {
  BeaconID(uuid: fleet, major: UInt16(number >> 16), minor: UInt16(number & 0xFFFF))
}

private func sighting(_ number: Int = 0, at second: Double, rssi: Int = -70) -> Sighting {
  Sighting(
    beacon: id(number), coordinate: .nullIsland, rssi: rssi,
    observedAt: Date(timeIntervalSince1970: start + second))
}

/// Gateways on the equator that hear a tag each second with 6 dB of noise, and a registry that
/// follows what is sent. The zones meet 5 m east of the origin.
private struct Ward {
  typealias Gateway = (east: Double, north: Double, floor: Int)

  static let layouts: [[Gateway]] = [
    [(0, 0, 0), (10, 0, 0)], [(0, 2, 0), (0, -2, 0), (10, 2, 0), (10, -2, 0), (20, 0, 0)],
    [(5, 0, 0), (5, 0, 1)],
  ]
  private static let metersPerDegree = 111_320.0

  var random: SeededGenerator
  let gateways: [Gateway]
  var thinning = Thinning(tags: [id(0)])
  var follower = TagFollower()
  /// Gets every reading.
  var unthinned = TagFollower()
  var second = 0.0
  var sent = 0

  init(seed: Int, gateways: [Gateway]? = nil) {
    random = SeededGenerator(seed: UInt64(seed))
    self.gateways = gateways ?? Self.layouts[seed % 3]
  }

  /// The changes while the tag rests. No gateway hears it beyond `reach` metres.
  @discardableResult
  mutating func rest(east: Double, floor: Double = 0, seconds: Int, reach: Double = 100)
    -> [TagFix]
  {
    (0..<seconds).flatMap { _ in
      second += 1
      var (due, all) = (thinning.expire(now: second), [Sighting]())
      for (index, gateway) in gateways.enumerated() where abs(gateway.east - east) < reach {
        let loss = 12 * log10(pow(gateway.east - east, 2) + pow(gateway.north, 2) + 2)
        let noise = (0..<12).reduce(-6) { sum, _ in sum + Double.random(in: 0...1, using: &random) }
        let rssi = -55 - loss - 15 * abs(Double(gateway.floor) - floor) + 6 * noise
        var heard = sighting(at: second + 0.15 * Double(index), rssi: Int(rssi))
        heard.txPower = index
        due += thinning.hear(heard, by: "g\(index)", now: second)
        all.append(heard)
      }
      sent += due.count
      unthinned.add(all.map(reading), zones: Self.zone)
      return follower.add(due.map(reading), zones: Self.zone)
    }
  }

  private static func zone(longitude: Double, latitude: Double, storey: Storey) -> String? {
    (longitude - 1) * metersPerDegree < 5 ? "west" : "east"
  }

  private func reading(_ sighting: Sighting) -> TagReading {
    let index = sighting.txPower ?? 0
    return TagReading(
      milliseconds: Int((sighting.observedAt?.timeIntervalSince1970 ?? 0) * 1000),
      gateway: "g\(index)", longitude: 1 + gateways[index].east / Self.metersPerDegree,
      latitude: gateways[index].north / Self.metersPerDegree,
      storey: Storey(venue: "v", floor: "\(gateways[index].floor)"), rssi: sighting.rssi)
  }
}

struct ThinningTests {
  @Test(arguments: [0.0, 1])
  func aStillBeaconIsSentOnceAMinuteForEachGatewayLiveOrInABacklog(pace: Double) {
    var thinning = Thinning(tags: [])
    let sent = stride(from: 0.0, to: 600, by: 0.5).flatMap { second in
      thinning.expire(now: second * pace)
        + ["east", "west"].flatMap {
          thinning.hear(sighting(at: second), by: $0, now: second * pace)
        }
    }
    #expect(sent == (0..<20).map { sighting(at: Double($0 / 2 * 60)) })
  }

  @Test func aBatteryThatIsSeldomToldGetsThrough() {
    var thinning = Thinning(tags: [])
    let sent = (0..<50).flatMap { second in
      var heard = sighting(at: Double(second))
      heard.voltage = second % 10 == 9 ? 2.4 : nil
      return thinning.hear(heard, by: "east", now: 0)
    }
    #expect(sent.map(\.voltage) == [nil, 2.4])
  }

  @Test(arguments: 0..<9)
  func aTagAtRestOnABorderIsSeldomSentAndHardlyChanges(seed: Int) {
    var ward = Ward(seed: seed)
    let isStairs = seed % 3 == 2
    let changes = ward.rest(east: isStairs ? 3 : 5, floor: isStairs ? 0.5 : 0, seconds: 3600)
    let steps = zip(changes, changes.dropFirst())
    #expect(steps.count { ($0.zone, $0.storey) != ($1.zone, $1.storey) } <= 3)
    #expect(ward.sent < 3600 * ward.gateways.count / 10)
  }

  @Test(arguments: 0..<3)
  func aTagThatMovesAfterARestIsThereInFifteenSecondsAsIfUnthinned(layout: Int) {
    let isStairs = layout == 2
    func hasArrived(_ follower: TagFollower) -> Bool {
      isStairs ? follower.fix?.storey.floor == "1" : follower.fix?.zone == "east"
    }
    let arrivals = stride(from: layout, to: 90, by: 3).map { seed in
      var ward = Ward(seed: seed)
      ward.rest(east: 1, seconds: 200 + seed)
      #expect(!hasArrived(ward.follower))
      ward.rest(east: isStairs ? 1 : 9, floor: isStairs ? 1 : 0, seconds: 15)
      #expect(hasArrived(ward.follower) || !hasArrived(ward.unthinned), "seed \(seed)")
      return hasArrived(ward.follower)
    }
    #expect(arrivals.count(where: \.self) >= 29)
  }

  @Test(arguments: 0..<30, [0, 10])
  func soIsOneThatItsGatewayStopsHearingAtOnce(seed: Int, unheardSeconds: Int) {
    var ward = Ward(seed: seed, gateways: [(0, 0, 0), (40, 0, 0)])
    ward.rest(east: 1, seconds: 200 + seed, reach: 10)
    ward.rest(east: 20, seconds: unheardSeconds, reach: 10)
    ward.rest(east: 37, seconds: 15, reach: 10)
    #expect(ward.follower.fix?.gateway == "g1" && ward.follower.fix?.zone == "east")
  }

  @Test func aTagsLastHearingIsSentAndNoneTwice() {
    var thinning = Thinning()
    var sent = stride(from: 0.0, through: 300, by: 0.25).flatMap {
      thinning.hear(sighting(at: $0), by: "east", now: $0)
    }
    #expect(sent.prefix(15) == (0..<15).map { sighting(at: Double($0)) }[...])
    sent += thinning.expire(now: 310)
    #expect(sent.last == sighting(at: 300) && Set(sent).count == sent.count && sent.count < 60)
    #expect(thinning.count == 0)
  }

  @Test func endlessNewBeaconsAreAllSentAndFillNoMemory() {
    var thinning = Thinning()
    let sent = (0..<125_000).reduce(0) {
      $0 + thinning.hear(sighting($1, at: 0), by: "east", now: 0).count
    }
    #expect(sent == 125_000 && thinning.count == 120_000)
    #expect(thinning.expire(now: 200).isEmpty && thinning.count == 0)
  }
}
