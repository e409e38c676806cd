import BeaconClient
import Foundation

/// Somebody's way through the imaginary museum, at a metre a second.
struct Route {
  struct Turn {
    /// Since the start.
    let seconds: Double
    let floor: Int
    let spot: Museum.Spot
  }

  private static let secondsOnStairs = 30.0

  /// Through the middle of every room.
  static let tour = Route(byFloor: Museum.floors.map(stops))

  /// Round the inside of every room, and across it.
  static let survey = Route(
    byFloor: Museum.floors.map { floor -> [Museum.Spot] in
      var spots = [Museum.rooms[floor][0].middle]
      for (room, exit) in Museum.tour(ofFloor: floor) {
        let (corners, door) = (room.corners(inset: 2.5), spots[spots.count - 1])
        let distances = corners.map { ($0 - door).length }
        let first = distances.indices.min { distances[$0] < distances[$1] } ?? 0
        for turn in first...first + 4 { spots.append(corners[turn % 4]) }
        spots += [room.middle, exit.middle]
      }
      return spots
    })

  /// Up the stairs, and on to the middle of the planetarium.
  static let visit = Route(byFloor: [
    Array(stops(onFloor: 0).prefix(1)), Array(stops(onFloor: 1).prefix(7)),
  ])

  /// Round the ground floor, and back to the start.
  static let round = Route(byFloor: [stops(onFloor: 0) + [Museum.rooms[0][0].middle]])

  private(set) var turns: [Turn] = []

  var seconds: Double { turns.last?.seconds ?? 0 }

  private init(byFloor spots: [[Museum.Spot]]) {
    for (floor, spots) in spots.enumerated() {
      for spot in spots {
        let step = turns.last.map {
          $0.floor == floor ? max(1, (spot - $0.spot).length.rounded()) : Self.secondsOnStairs
        }
        turns.append(Turn(seconds: seconds + (step ?? 0), floor: floor, spot: spot))
      }
    }
  }

  /// Where they are at each interval. On the stairs they count as upstairs.
  func steps(every interval: Double, from start: Double = 0) -> [Turn] {
    stride(from: start, through: seconds, by: interval).map { time in
      let next = max(1, turns.firstIndex(ofSuffixWhere: { $0.seconds >= time }))
      let (from, to) = (turns[next - 1], turns[next])
      let share = (time - from.seconds) / (to.seconds - from.seconds)
      return Turn(seconds: time, floor: to.floor, spot: from.spot + (to.spot - from.spot) * share)
    }
  }

  /// As CSV, in the pixels of the plans.
  func waypoints(until end: Date) -> String {
    let rows = turns.map { turn in
      let pixel = MuseumPlan.pixel(of: turn.spot)
      let time = end - seconds + turn.seconds
      return [
        time.asTime, "\(pixel.x.asField)", "\(pixel.y.asField)", "\(turn.floor)", "simulated",
      ]
    }
    return ([["time", "x", "y", "floor", "data"]] + rows).map(SpreadsheetText.line).joined()
  }

  private static func stops(onFloor floor: Int) -> [Museum.Spot] {
    Museum.tour(ofFloor: floor).flatMap { [$0.room.middle, $0.exit.middle] }
  }
}
