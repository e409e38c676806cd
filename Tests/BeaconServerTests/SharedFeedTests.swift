import BeaconContract
import Foundation
import RestMapping
import RestRouting
import TestSupport
import Testing

@testable import BeaconRegistry

@Suite struct SharedFeedTests {
  private func place(_ minor: Int, east: Double, on server: InMemoryServer) async throws {
    try await server.send(
      .put, InMemoryServer.path(minor), ["longitude": .of(east), "latitude": 50])
  }

  /// A request that may wait is answered from memory, and any other by the database.
  @Test func aPageFromMemoryIsTheDatabasesPage() async throws {
    let server = try await InMemoryServer()
    let other = try await InMemoryServer(database: server.database)
    var random = SeededGenerator(seed: 7)
    for venue in ["a", "b"] { try await server.send(.put, "/v1/venues/\(venue)", [:]) }
    try await place(0, east: 10, on: server)
    let areas = [
      "", "bbox=9,49,11,51", "bbox=179,49,-179,51", "venue=a", "venue=b&bbox=19,49,21,51",
    ]

    func everything(since: Int, _ options: String) async throws -> [JSONValue] {
      var (since, rows, removed) = (since, [JSONValue](), [JSONValue]())
      while true {
        let page = try await server.send(.get, "/v1/changes?since=\(since)&\(options)")
        rows += page["rows"]?.array ?? []
        removed += page["removed"]?.array ?? []
        since = page["update_seq"]?.int ?? 0
        if page["more"] != true { return rows + removed + [.of(Double(since))] }
      }
    }
    var compared = 0
    for round in 0..<40 {
      let writer = round % 3 == 0 ? other : server
      let path = InMemoryServer.path(Int.random(in: 1...8, using: &random))
      let east = [10, 20, 179.5, -179.5][Int.random(in: 0..<4, using: &random)]
      let venue: JSONValue = ["a", "b", .null][Int.random(in: 0..<3, using: &random)]
      switch Int.random(in: 0..<8, using: &random) {
      case 0: try await writer.call(.delete, path)
      case 1: try await writer.call(.patch, path, ["status": "retired"])
      case 2: try await writer.send(.post, "/places", ["loc": [.of(east), 50]])
      default:
        try await writer.send(
          .put, path,
          ["longitude": .of(east), "latitude": 50, "venue": venue, "properties": ["n": 1]])
      }
      let last = try await server.registry.snapshot().updateSeq
      let since = round == 0 ? 1 : Int.random(in: 1...last, using: &random)
      for area in areas {
        let options = area + (round % 2 == 0 ? "&brief=true" : "")
        let expected = try await everything(since: since, options)
        guard expected.count > 1 else { continue }
        #expect(try await everything(since: since, options + "&wait=1") == expected, "\(options)")
        let first = try await server.send(
          .get, "/v1/changes?since=\(since)&\(options)&wait=1&limit=1")
        #expect((first["rows"]?.array?.count ?? 0) + (first["removed"]?.array?.count ?? 0) == 1)
        let rest = try await everything(since: first["update_seq"]?.int ?? 0, options)
        #expect(rest.count <= expected.count - 1 && rest.last == expected.last)
        #expect(
          Set(expected.filter { $0.object != nil }).isSubset(
            of: rest + (first["rows"]?.array ?? [])))
        compared += 1
      }
    }
    #expect(compared > 80)
    #expect(await server.registry.feeds.readCount > 0)
  }

  @Test func feedsShareOneReadAndThoseElsewhereSleepOn() async throws {
    let server = try await InMemoryServer()
    let feeds = server.registry.feeds
    try await place(1, east: 10, on: server)
    let far = Task { try await server.send(.get, "/v1/changes?since=1&bbox=19,49,21,51&wait=60") }
    let near = (0..<20).map { width in
      Task { try await server.send(.get, "/v1/changes?since=1&bbox=9,49,\(11 + width),51&wait=60") }
    }
    try await eventually { feeds.waitingCount == 21 }
    try await place(2, east: 10, on: server)
    for feed in near { #expect(try await feed.value["rows"]?[0]?["value"]?["minor"] == 2) }
    #expect(await feeds.readCount == 1)
    #expect(feeds.waitingCount == 1)
    try await place(3, east: 20, on: server)
    let page = try await far.value
    #expect(page["update_seq"] == 3 && page["rows"]?.array?.count == 1 && page["removed"] == [])
  }

  @Test func aFeedThatEndsWithoutNewsHasPassedWhatDidNotConcernIt() async throws {
    let server = try await InMemoryServer()
    try await place(1, east: 10, on: server)
    let far = Task { try await server.send(.get, "/v1/changes?since=1&bbox=19,49,21,51&wait=60") }
    try await eventually { server.registry.feeds.waitingCount == 1 }
    try await place(2, east: 10, on: server)
    try await eventually { await server.registry.feeds.readCount == 1 }
    server.registry.follower.endFeeds()
    #expect(try await far.value["update_seq"] == 2)
  }

  @Test func onlyTheLatestChangesAreKeptAndNoMoreThanSoMany() throws {
    func item(_ name: Int, seq: Int) throws -> FeedItem {
      var document = Document(absent: DocumentID(stored: "d\(name)"))
      document.seq = seq
      return try FeedItem(document)
    }
    var recent = RecentChanges(at: 0, of: UUID())
    recent.append(try [item(1, seq: 1), item(2, seq: 2)], through: 2)
    recent.append(try [item(1, seq: 4)], through: 4)
    #expect(recent.items(after: 0).map(\.seq) == [2, 4] && recent.items(after: 2).count == 1)
    let last = RecentChanges.mostChanges + 10
    recent.append(try (5...last).map { try item($0, seq: $0) }, through: last)
    #expect(recent.after == last - Limits.batchItems)
    #expect(recent.items(after: recent.after).map(\.seq) == Array(recent.after + 1...last))
    recent.append(try [item(1, seq: last + 1), item(last, seq: last + 2)], through: last + 2)
    #expect(recent.items(after: last - 2).map(\.seq) == [last - 1, last + 1, last + 2])
    recent.age()
    recent.append(try [item(1, seq: last + 3)], through: last + 3)
    recent.age()
    #expect(recent.after == last + 2 && recent.items(after: 0).map(\.seq) == [last + 3])
  }
}
