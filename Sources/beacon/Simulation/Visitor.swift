import BeaconClient
import Foundation

/// Walks round every floor of the imaginary museum each day, with a phone that errs as phones do.
struct Visitor {
  private static let stepsByFloor = [90, 64, 40]
  private static let secondsPerStep = 6.0
  private static let txPower = -59
  private static let faintestHeard = -88.0

  private var state: UInt64

  init(seed: UInt64) {
    state = seed
  }

  mutating func walks(until end: Date) throws -> [Sighting] {
    let seconds = Double(Self.stepsByFloor.reduce(0, +)) * Self.secondsPerStep
    var sightings: [Sighting] = []
    for day in 0..<Museum.days {
      var time = end - Double(Museum.days - 1 - day) * 86_400 - seconds
      for floor in Museum.floors {
        let steps = Self.stepsByFloor[floor]
        for step in 0..<steps {
          time += Self.secondsPerStep
          let along = (Double(step) + uniform()) / Double(steps)
          let spot = Museum.spot(onFloor: floor, at: along) + scatter(meters: 2)
          sightings += try listen(at: spot, floor: floor, day: day, time: time)
        }
      }
    }
    return sightings
  }

  private mutating func listen(at spot: Museum.Spot, floor: Int, day: Int, time: Date) throws
    -> [Sighting]
  {
    let accuracy = (4 + 8 * uniform()).rounded()
    let fix = try Museum.coordinate(of: spot + scatter(meters: accuracy / 1.5))
    var sightings: [Sighting] = []
    for beacon in Museum.installations where beacon.floor == floor {
      guard let source = beacon.spot(onDay: day) else { continue }
      let offset = source - spot
      // The log-distance model, for a beacon 2 m above the phone.
      let meters = ((offset * offset).sum() + 4).squareRoot()
      for address in beacon.addresses {
        let rssi = Double(Self.txPower) - 24 * log10(meters) + 3 * normal()
        guard rssi >= Self.faintestHeard else { continue }
        sightings.append(
          Sighting(
            beacon: beacon.id, coordinate: fix, accuracy: accuracy, rssi: Int(rssi.rounded()),
            txPower: Self.txPower, observedAt: time, mac: address,
            battery: beacon.battery(onDay: day), name: "\(beacon.name) (simulated)"))
      }
    }
    return sightings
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
