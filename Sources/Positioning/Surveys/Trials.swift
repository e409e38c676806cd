/// How well a venue locates the stretches of its own survey, each with maps that leave it out.
package struct MeasuredAccuracy: Hashable, Sendable {
  package let scans: Int
  /// In the floors' own metres.
  package let medianError: Double
  package let error95: Double
  package let medianRadius: Double
  /// The share of scans that were put on the right floor.
  package let rightFloor: Double
}

/// Measures a survey against itself.
struct Trials {
  /// What turns the filter's spread into a radius until a survey is large enough to say.
  private static let usualFactor = 3.5
  /// Scans' worth of belief in the usual factor.
  private static let usualWeight = 20.0
  private static let mostFolds = 5

  private struct Outcome {
    let error: Double
    let spread: Double
    let isOnFloor: Bool
  }

  private var outcomes: [Outcome] = []

  init(_ survey: Survey, grid: CellGrid) {
    let stretches = Dictionary(grouping: survey.trials, by: \.stretch).sorted { $0.key < $1.key }
    // A fold leaves out a fifth of the survey at most, so a large survey needs few.
    let share = Double(survey.trials.count) / Double(max(survey.cells.values.reduce(0, +), 1))
    let folds = min(Int((share * Double(Self.mostFolds)).rounded(.up)), Self.mostFolds)
    for fold in 0..<min(folds, stretches.count) {
      let left = stride(from: fold, to: stretches.count, by: folds).map { stretches[$0].value }
      var maps = survey.maps
      let byMap = Dictionary(grouping: left.joined()) {
        survey.maps[$0.transmitter] == nil ? $0.transmitter.withoutAddress : $0.transmitter
      }
      for (transmitter, readings) in byMap {
        maps[transmitter] = maps[transmitter]?.without(readings)
      }
      let field = SignalField(maps: maps, grid: grid)
      var scratch = WalkFilter.Scratch(for: field)
      for walk in left.flatMap(Self.walks) { follow(walk, in: field, &scratch) }
    }
  }

  /// What the filter's spread is multiplied by to hold the truth 19 times in 20.
  var radiusFactor: Double {
    guard !outcomes.isEmpty else { return Self.usualFactor }
    let (measured, count) = (quantile(0.95) { $0.error / $0.spread }, Double(outcomes.count))
    let blend =
      (measured * count + Self.usualFactor * Self.usualWeight) / (count + Self.usualWeight)
    return max(blend, 0.5).rounded(per: 100)
  }

  var accuracy: MeasuredAccuracy? {
    guard Double(outcomes.count) >= Self.usualWeight else { return nil }
    return MeasuredAccuracy(
      scans: outcomes.count, medianError: quantile(0.5, \.error).rounded(per: 10),
      error95: quantile(0.95, \.error).rounded(per: 10),
      medianRadius: (quantile(0.5, \.spread) * radiusFactor).rounded(per: 10),
      rightFloor: (Double(outcomes.count(where: \.isOnFloor)) / Double(outcomes.count))
        .rounded(per: 1000))
  }

  private func quantile(_ share: Double, _ value: (Outcome) -> Double) -> Double {
    var values = outcomes.map(value)
    return values.select(rank: Int(Double(values.count) * share))
  }

  /// Parts a stretch among the people who walked during it.
  private static func walks(in stretch: [SurveyReading]) -> [[SurveyReading]] {
    var walks: [[SurveyReading]] = []
    func order(_ one: SurveyReading) -> (Int, Double, Double) {
      (one.milliseconds, one.point.x, one.point.y)
    }
    for reading in stretch.sorted(by: { order($0) < order($1) }) {
      let walk = walks.indices.suffix(16).last {
        guard let last = walks[$0].last else { return false }
        let reach = 5 + 2 * Double(reading.milliseconds - last.milliseconds) / 1000
        return (last.point.offset - reading.point.offset).length <= reach
      }
      if let walk { walks[walk].append(reading) } else { walks.append([reading]) }
    }
    return walks
  }

  private mutating func follow(
    _ walk: [SurveyReading], in field: SignalField, _ scratch: inout WalkFilter.Scratch
  ) {
    var filter = WalkFilter()
    let scans = Dictionary(grouping: walk) { WalkFilter.scan(at: $0.milliseconds) }
    for (scan, readings) in scans.sorted(by: { $0.key < $1.key }) {
      let hearings = readings.map {
        PhoneReading(
          $0.transmitter, rssi: $0.rssi, milliseconds: $0.milliseconds,
          isShared: $0.transmitter.address != 0 && field.hasSeveralAddresses($0.transmitter))
      }
      filter.step(hearings, scan: scan, in: field, &scratch)
      guard let (point, spread) = filter.guess(in: field.grid) else { continue }
      let truth = readings.reduce(.zero) { $0 + $1.point.offset } / Double(readings.count)
      outcomes.append(
        Outcome(
          error: (truth - point.offset).length, spread: spread,
          isOnFloor: point.floor == readings[0].point.floor))
    }
  }
}
