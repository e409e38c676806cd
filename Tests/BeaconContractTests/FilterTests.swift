import BeaconContract
import Foundation
import Testing

@Suite struct FilterTests {
  private let beacon = Beacon(id: BeaconID(uuid: UUID(), major: 1, minor: 2), name: "Gift Shop")

  @Test func aNameIsFoundInAnyCaseHoweverItWasSet() {
    var filter = BeaconFilter(name: "T sH")
    #expect(filter.name == "T sH" && filter.matches(beacon))
    filter.name = "door"
    #expect(!filter.matches(beacon))
    filter.name = nil
    #expect(filter == BeaconFilter())
  }

  @Test(.timeLimit(.minutes(1))) func aLongNameIsNotReadAgainForEachBeacon() {
    let filter = BeaconFilter(name: String(repeating: "X", count: 1_000_000))
    let isFound = (0..<20_000).contains { _ in filter.matches(beacon) }
    #expect(!isFound)
  }
}
