import Foundation
import TestSupport
import Testing

@testable import Positioning

struct EvidenceTests {
  /// Few distinct values, so that ties and shared slots are common.
  private func readings(_ random: inout SeededGenerator) -> [Reading] {
    let step = [0, 7, second, hour, day][random.integer(0..<5)]
    let (strengths, devices) = (random.integer(1..<40), random.integer(1..<30))
    return (0..<random.integer(1..<300)).map { _ in
      Spot.home.moved(east: [0, 5, 40, 260, 9000][random.integer(0..<5)]).reading(
        at: random.integer(0..<100) * step + random.integer(0..<3),
        rssi: random.integer(0..<9) == 0 ? nil : -60 - random.integer(0..<strengths),
        accuracy: [nil, 3, 3, 30, 200][random.integer(0..<5)],
        mac: random.integer(0..<3) == 0 ? nil : UInt64(random.integer(0..<devices)),
        by: Int32(random.integer(-1..<2)))
    }
  }

  @Test func orderBatchingAndRepeatsChangeNothing() throws {
    var random = SeededGenerator(seed: 1)
    for round in 0..<80 {
      let readings = readings(&random)
      var rest = (readings + readings.prefix(50)).shuffled(using: &random)[...]
      var (evidence, stored) = (Evidence(), [Reading]())
      while !rest.isEmpty {
        let size = random.integer(1..<30)
        evidence = try Evidence(bytes: evidence.bytes)
        evidence.ingest(Array(rest.prefix(size)), stored: &stored)
        rest = rest.dropFirst(size)
      }
      #expect(evidence == Evidence(readings), "round \(round)")
      #expect(evidence.bytes.count <= 2753)
      #expect(evidence.estimate?.accuracy.isFinite ?? evidence.samples.isEmpty)
    }
  }

  @Test func forgettingLeavesNoTrace() {
    var random = SeededGenerator(seed: 2)
    for _ in 0..<20 {
      let readings = readings(&random)
      let others = readings.filter { $0.contributor != -1 }
      var evidence = Evidence(readings)
      evidence.forget(contributor: -1)
      #expect(evidence.samples.allSatisfy { $0.contributor != -1 })
      evidence.add(others)
      #expect(evidence.bytes == Evidence(others).bytes)
    }
  }

  /// Two addresses heard by turns, as written by each version. Never change these.
  @Test(arguments: [
    (
      "AboKAKjadpsBAGXNHQDh9QUBAAAAAQAAALoKwHzcdpsBAGXNHQDh9QUBAAAAUn6n2LoKgFHedpsBAGXNHQDh9QUBAAAAAQAAALoKQCbgdpsBAGXNHQDh9QUBAAAAUn6n2NiRLspkvzIc",
      4
    ),
    (
      "AroKAKjadpsBAGXNHQDh9QUBAAAAAQAAALoKwHzcdpsBAGXNHQDh9QUBAAAAUn6n2LoKgFHedpsBAGXNHQDh9QUBAAAAAQAAALoKQCbgdpsBAGXNHQDh9QUBAAAAUn6n2LoKAPvhdpsBAGXNHQDh9QUBAAAAAQAAALoKwM/jdpsBAGXNHQDh9QUBAAAAUn6n2OdPAAAAAAAArz45frQD44M=",
      6
    ),
  ])
  func everyStoredVersionIsReadWhole(base64: String, count: Int) throws {
    var evidence = try Evidence(bytes: Array(try #require(Data(base64Encoded: base64))))
    let readings = (0..<count).map { Spot.home.reading(at: $0 * 2 * minute, mac: UInt64($0 % 2)) }
    #expect(evidence.samples == Evidence(readings).samples)
    evidence.add(Spot.home.readings(200, from: day, rssi: -50))
    #expect(evidence.estimate?.isShared == true)
  }

  @Test func aSteadyBeaconNeverAsksForOldReadings() {
    var random = SeededGenerator(seed: 5)
    var evidence = Evidence()
    for var reading in random.survey(of: .home).shuffled(using: &random) {
      reading.mac = 7
      #expect(evidence.periodsToReread(adding: [reading]).isEmpty)
      evidence.add([reading])
    }
  }

  @Test func extremeTimesAreHeld() throws {
    var readings = Spot.home.readings(2)
    (readings[0].milliseconds, readings[1].milliseconds) = (.min, .max)
    let evidence = try Evidence(bytes: Evidence(readings).bytes)
    #expect(Spot.home.meters(to: evidence.estimate) < 0.1)
  }

  @Test func everyCutAndEveryFlippedBitIsRefused() {
    let bytes = Evidence(Spot.home.readings(3)).bytes
    var damaged = bytes.indices.map { Array(bytes[..<$0]) } + [bytes + [0]]
    for bit in 0..<8 * bytes.count {
      damaged.append(bytes)
      damaged[damaged.count - 1][bit / 8] ^= 1 << (bit % 8)
    }
    #expect(damaged.allSatisfy { (try? Evidence(bytes: $0)) == nil })
  }

  @Test func anySamplesThatDecodeCanBeEstimated() {
    var random = SeededGenerator(seed: 3)
    for _ in 0..<100 {
      let mask = random.next() & random.next()
      let samples = (0..<60).compactMap { _ in
        Sample(words: (random.next(), random.next() & mask, random.next() & mask))
      }
      let estimate = Evidence(samples: samples.sorted())?.estimate
      #expect(estimate.map { abs($0.latitude) <= 90 && $0.accuracy.isFinite } ?? samples.isEmpty)
    }
  }

  @Test func selectionAgreesWithSorting() {
    var random = SeededGenerator(seed: 4)
    for count in 1..<100 {
      var values = (0..<count).map { _ in random.integer(0..<20) }
      let rank = random.integer(0..<count)
      let greatest = values.indices.sorted { values[$0] > values[$1] }.prefix(rank + 1).sorted()
      #expect(values.indicesOfGreatest(rank + 1) == greatest)
      let expected = values.sorted()[rank]
      #expect(values.select(rank: rank) == expected)
    }
  }
}
