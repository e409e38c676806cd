import Foundation

/// The weighted mean of a place's best samples.
struct Centroid {
  /// How long a phone's fix stays wrong in the same way.
  private static let driftMilliseconds = 30_000.0

  let offset: Offset
  let radius: Double

  private struct Listener: Mark {
    let offset: Offset
    let accuracy: Double
    let signal: Signal
    let milliseconds: Int
    var weight = 1.0
  }

  init(_ haunt: Haunt) {
    var listeners = Retention.best(of: haunt.samples).map { index in
      let sample = haunt.samples[index]
      return Listener(
        offset: haunt.plane.offset(of: sample), accuracy: sample.accuracy, signal: sample.signal,
        milliseconds: sample.milliseconds)
    }.withoutStrays()

    let softness = Self.softness(listeners)
    let crowding = Self.crowding(listeners)
    for index in listeners.indices {
      let listener = listeners[index]
      listeners[index].weight =
        gain(decibels: listener.signal.strength, softness: softness)
        / ((listener.accuracy * listener.accuracy + 9) * crowding[index])
    }

    // A second pass discounts outlying fixes, since real errors have long tails.
    let first = listeners.center
    let scale = 4 * listeners.weightedMean { ($0.offset - first).squaredLength } + 0.01
    for index in listeners.indices {
      listeners[index].weight /= 1 + (listeners[index].offset - first).squaredLength / scale
    }
    offset = listeners.center

    let total = listeners.reduce(0) { $0 + $1.weight }
    let fixVariance = listeners.weightedMean { $0.weight / total * $0.accuracy * $0.accuracy }
    let range = exp(listeners.weightedMean { log($0.signal.range) })
    radius = (5.4 + 2.1 * fixVariance + 2.4 * range * range).squareRoot()
  }

  /// The decibels that make a tenfold weight. Exact fixes can trust the strongest few; the more
  /// of the scatter is the fixes' own error, the more must be averaged.
  private static func softness(_ listeners: [Listener]) -> Double {
    let middle = listeners.center
    let scatter = listeners.weightedMean { ($0.offset - middle).squaredLength }
    let noise = listeners.weightedMean { $0.accuracy * $0.accuracy } + 0.01
    return 3 + 40 * pow(noise / (noise + scatter), 1.25)
  }

  /// For each listener, how many share its error, itself included. One long stay thus counts for
  /// little more than one short visit.
  private static func crowding(_ listeners: [Listener]) -> [Double] {
    let links = listeners.indices.dropFirst().map {
      let gap = abs(listeners[$0].milliseconds - listeners[$0 - 1].milliseconds)
      return exp(-min(Double(gap) / driftMilliseconds, 20))
    }
    var crowding = [Double](repeating: 1, count: listeners.count)
    var (earlier, later) = (0.0, 0.0)
    for (forward, backward) in zip(links.indices, links.indices.reversed()) {
      earlier = (earlier + 1) * links[forward]
      crowding[forward + 1] += earlier
      later = (later + 1) * links[backward]
      crowding[backward] += later
    }
    return crowding
  }
}
