import Foundation
import Synchronization
import TestSupport
import Testing

@testable import BeaconRegistry

struct ScanTests {
  private final class Tally: Sendable {
    let count = Atomic(0)
    var value: Int { count.load(ordering: .relaxed) }
    func add() { count.add(1, ordering: .relaxed) }
  }

  @Test func workThatIsCutShortHereIsDoneAgainWhole() async throws {
    let count = try await Scan.run { scan in (0..<20_000).prefix { _ in scan.step() }.count }
    #expect(count == 20_000)
  }

  @Test func endlessScansAreBoundedGiveWayAndEndWhenCancelled() async throws {
    let (lanes, begun) = (ScanLanes(running: 1, underWay: 3), Tally())
    func endless() -> Task<Void, any Error> {
      Task {
        try await Scan.runLong(on: lanes) { scan in
          begun.add()
          while scan.step() {}
        }
      }
    }
    var scans = [endless(), endless()]
    try await eventually { begun.value == 2 }
    #expect(try await Scan.runLong(on: lanes) { _ in "short" } == "short")

    scans += [endless(), endless()]
    try await eventually { begun.value >= 3 }
    try await Task.sleep(for: .milliseconds(50))
    #expect(begun.value == 3)
    scans[0].cancel()
    try await eventually { begun.value == 4 }
    for scan in scans { scan.cancel() }
    for scan in scans { await #expect(throws: CancellationError.self) { try await scan.value } }
  }
}
