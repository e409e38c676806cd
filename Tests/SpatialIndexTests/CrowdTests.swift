import SpatialIndex
import Testing

/// Counts comparisons rather than time, so that a busy machine cannot fail these.
struct CrowdTests {
  private final class Tally: @unchecked Sendable {
    // Each test has its own, and uses it from one thread.
    var comparisons = 0
  }

  private struct Counted: Indexable {
    let id: Int
    let tally: Tally

    static func == (a: Counted, b: Counted) -> Bool { a.id == b.id }
    static func < (a: Counted, b: Counted) -> Bool {
      a.tally.comparisons += 1
      return a.id < b.id
    }
  }

  @Test func aCrowdOnOneSpotIsNeverGoneThrough() {
    let (spot, tally) = (Point(x: 10, y: 50), Tally())
    var tree = PointTree((0..<20_000).map { (spot, Counted(id: $0, tally: tally)) })
    tally.comparisons = 0

    tree.remove(Counted(id: 1, tally: tally), at: spot)
    tree.insert(Counted(id: -1, tally: tally), at: spot)
    var nearest: [Int] = []
    tree.forEachNearest(to: Point(x: 11, y: 51)) { element, _ in
      nearest.append(element.id)
      return nearest.count < 3
    }
    #expect(nearest == [-1, 0, 2])
    #expect(tally.comparisons < 500)
  }
}
