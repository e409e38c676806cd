import RestMapping
import TestSupport
import Testing

@Suite struct WriterTests {
  @Test func shortDecimalsAreWrittenAsTheStandardLibraryWritesThem() {
    var random = SeededGenerator(seed: 1)
    let edges = [0.001, 0.0009999, 0.0001, 9_999_999.9999999, 10_000_000.5, 0.1 + 0.2]
    let scales: [Double] = [10, 1e3, 1e6, 1e7, 1e8]
    let drawn = (0..<20_000).map { round -> Double in
      let digits = Int.random(in: Int.min...Int.max, using: &random) >> (10 + round % 51)
      return Double(digits) / scales[round % 5]
    }
    let wrong = (edges + drawn).filter {
      $0 != $0.rounded() && JSONNumber($0).description != $0.description
    }
    #expect(wrong.isEmpty)
  }
}
