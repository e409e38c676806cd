import Foundation
import RestClient
import TestSupport
import Testing

/// A store as version 0.1.0 writes it. Users have such files, so keep this one.
@Suite struct StoreFixtureTests {
  private struct Pin: Codable, Identifiable, Equatable {
    let id: Int
    let name: String
    var seen: Date?
  }

  private let fixture = checkout.appending(path: "Tests/Fixtures/store-v1.json")
  private let pins = [
    Pin(id: 2, name: "Café", seen: Date(timeIntervalSince1970: 1_700_000_000.5)),
    Pin(id: 1, name: "Front door"),
  ]

  @Test func aStoreOfVersion1OpensWhole() async throws {
    let home = try TemporaryDirectory()
    try FileManager.default.copyItem(at: fixture, to: home["pins.json"])
    let store = try Store<Pin>(file: home["pins.json"])
    #expect(store.damage == nil)
    #expect(await store.all == pins)
  }

  @Test func theFormatHasNotChangedWithoutANewVersion() throws {
    let home = try TemporaryDirectory()
    _ = try Store(file: home["pins.json"], seed: pins)
    #expect(try Data(contentsOf: home["pins.json"]) == Data(contentsOf: fixture))
  }
}
