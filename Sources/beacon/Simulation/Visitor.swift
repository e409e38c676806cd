import BeaconClient
import Foundation

/// Walks through the imaginary museum with a phone that errs as phones do.
struct Visitor {
  private static let secondsPerFix = 4.0
  private static let txPower = -59
  private static let faintestHeard = -92.0

  private var state: UInt64

  init(seed: UInt64) {
    state = seed
  }

  /// A tour on each day, with the phone's own idea of where it is.
  mutating func walks(until end: Date) throws -> [Sighting] {
    var sightings: [Sighting] = []
    for day in 0..<Museum.days {
      let start = end - Double(Museum.days - 1 - day) * 86_400 - Route.tour.seconds
      let delay = (Self.secondsPerFix * uniform()).rounded(.down)
      for step in Route.tour.steps(every: Self.secondsPerFix, from: delay) {
        let spot = step.spot + scatter(meters: 2)
        let accuracy = (4 + 8 * uniform()).rounded()
        let fix = try Museum.coordinate(of: spot + scatter(meters: accuracy / 1.5))
        for (beacon, address, rssi) in listen(at: spot, floor: step.floor, day: day) {
          sightings.append(
            Sighting(
              beacon: beacon.id, coordinate: fix, accuracy: accuracy, rssi: rssi,
              txPower: Self.txPower, observedAt: start + step.seconds, mac: address,
              battery: beacon.battery(onDay: day), name: "\(beacon.name) (simulated)"))
        }
      }
    }
    return sightings
  }

  /// A scanner's log of the last day, as CSV. It has a scan each second, and no positions.
  mutating func scans(along route: Route, until end: Date) -> String {
    var text = "time,uuid,major,minor,rssi,mac,data\n"
    for step in route.steps(every: 1) {
      let time = (end - route.seconds + step.seconds).asTime
      let spot = step.spot + scatter(meters: 0.5)
      for (beacon, address, rssi) in listen(at: spot, floor: step.floor, day: Museum.days - 1) {
        text += "\(time),\(beacon.id.uuid.lowercased),\(beacon.id.major),\(beacon.id.minor),"
        text += "\(rssi),\(address),simulated\n"
      }
    }
    return text
  }

  private mutating func listen(at spot: Museum.Spot, floor: Int, day: Int)
    -> [(Installation, MACAddress, rssi: Int)]
  {
    let room = Museum.rooms[floor].first { $0.contains(spot) }
    var heard: [(Installation, MACAddress, rssi: Int)] = []
    for beacon in Museum.installations {
      guard let source = beacon.spot(onDay: day) else { continue }
      // A beacon is 2 m above the phone, perhaps behind a ceiling or a wall.
      let meters = hypot((source - spot).length, 2)
      let loss = beacon.floor != floor ? 18.0 : room?.contains(source) == true ? 0 : 3
      for address in meters < 40 ? beacon.addresses : [] {
        if let rssi = signal(meters: meters, loss: loss) { heard.append((beacon, address, rssi)) }
      }
    }
    return heard
  }

  /// By the log-distance model, or nil if it is too faint to hear.
  mutating func signal(meters: Double, loss: Double) -> Int? {
    let rssi = Double(Self.txPower) - 24 * log10(meters) - loss + 3 * normal()
    return rssi >= Self.faintestHeard ? Int(rssi.rounded()) : nil
  }

  private mutating func scatter(meters: Double) -> Museum.Spot {
    Museum.Spot(normal(), normal()) * meters
  }

  private mutating func normal() -> Double {
    (-2 * log(1 - uniform())).squareRoot() * cos(2 * .pi * uniform())
  }

  /// SplitMix64. The standard library's sampling may change, and a seed must keep its walk.
  private mutating func uniform() -> Double {
    state &+= 0x9E37_79B9_7F4A_7C15
    var bits = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    bits = (bits ^ (bits >> 27)) &* 0x94D0_49BB_1331_11EB
    return Double((bits ^ (bits >> 31)) >> 11) / Double(1 << 53)
  }
}
