import Arguments
import BeaconClient
import Foundation

struct WatchCommand: ServerCommand {
  private struct Removal: Encodable {
    let id: BeaconID
    let removed = true
  }

  static let name = "watch"
  static let summary = "Print each change as it happens, until interrupted."
  static let details = """
    A beacon is removed when it is deleted or retired, or stops matching the filters. JSON is one \
    row a line, or {"id":ID,"removed":true}. It outlasts a restart of the server and misses nothing.

    With --events it prints alerts and tags' movements instead, which needs an admin key.
    """
  static let examples = [
    "beacon watch", "beacon watch --flag low_battery --format json", "beacon watch --events",
    "beacon watch --event 'gateway.*' --since 0",
  ]

  var filters = FilterOptions()
  @Flag("events", "Print events, such as a battery becoming low.") var isEvents: Bool
  @Option("event", "Print only events of this type, or a family such as 'zone.*'.", value: "TYPE")
  var types: [EventTypes]
  @Option("since", "Start after this update_seq or event's id, not now. 0 replays all.", value: "N")
  var since: UInt64?
  @Option("limit", "Stop after this many changes.", value: "N") var limit: RowLimit?
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    if isEvents || !types.isEmpty { return try await printEvents(from: client) }
    let filter = filters.filter
    guard filter.isRegistered == nil else {
      throw UsageError("changes do not say which beacons are registered")
    }
    guard filter.status != .retired else {
      throw UsageError("a retired beacon shows as removed, so --status cannot be retired here")
    }
    var page = try await client.changes(since: since.map(Int.init(clamping:)))
    // With filters, a beacon that does not match is news only if it did before.
    var matching: Set<BeaconID>?
    if filter != BeaconFilter() {
      matching = try await client.beacons(filter).reduce(into: []) { $0.insert($1.id) }
    }
    Output.error.note("Watching \(client.http.baseURL). Ctrl-C stops.")
    var remaining = limit?.count ?? .max
    while true {
      if page.reset {
        Output.error.note("The registry was restored or replaced; here is all of it.")
      }
      let changes = page.rows.map { ($0.id, filter.matches($0) ? $0 : nil) }
      for (id, beacon) in changes + page.removed.map({ ($0, nil) }) {
        if let beacon {
          matching?.insert(id)
          try output.print(beacon) { try Self.print("changed  \(beacon.summary)") }
        } else if matching == nil || matching?.remove(id) != nil {
          try output.print(Removal(id: id)) { try Self.print("removed  \(id)") }
        } else {
          continue
        }
        remaining -= 1
        if remaining == 0 { return }
      }
      page = try await persist { [page] in
        try await client.changes(since: page.updateSeq, epoch: page.epoch, wait: $0)
      }
    }
  }

  private func printEvents(from client: BeaconClient) async throws {
    guard filters.filter == BeaconFilter() else {
      throw UsageError("events are chosen by --event, and not by beacons' filters")
    }
    let kinds = types.flatMap(\.kinds)
    var page = try await client.events(since: since?.description, of: kinds)
    Output.error.note("Watching \(client.http.baseURL). Ctrl-C stops.")
    var remaining = limit?.count ?? .max
    while true {
      if page.missed { Output.error.note("Some events expired before they could be read.") }
      for event in page.events {
        try output.print(event) {
          let line = "\(event.timestamp.asTime)  \(event.type.rawValue)  \(event.sentence { $0 })"
          try Output.standard.print(line.terminalSafe)
        }
        remaining -= 1
        if remaining == 0 { return }
      }
      page = try await persist { [page] in
        try await client.events(since: page.since, of: kinds, wait: $0)
      }
    }
  }

  /// Asks for the next page until the registry answers.
  private func persist<Page>(_ ask: (_ wait: Duration?) async throws -> Page) async throws -> Page {
    var isLost = false
    while true {
      do {
        let next = try await ask(isLost ? nil : .seconds(30))
        if isLost { Output.error.note("The registry is back.") }
        return next
      } catch let error where Self.mayPass(error) {
        if !isLost { Output.error.note("Lost the registry; still trying.") }
        isLost = true
        try await Task.sleep(for: .seconds(1))
      }
    }
  }

  private static func mayPass(_ error: any Error) -> Bool {
    if let refusal = error as? APIError { return refusal.status == 429 || refusal.status >= 500 }
    return [.unreachable, .timedOut].contains((error as? ClientError)?.kind)
  }

  private static func print(_ line: String) throws {
    try Output.standard.print("\(Date().asTime)  \(line.terminalSafe)")
  }
}

extension Beacon {
  fileprivate var summary: String {
    let facts = [
      id.description, ownName, coordinate?.asText, floor.map { "floor \($0)" },
      sightings.counting("sighting"),
    ]
    return (facts.compactMap(\.self) + notes).joined(separator: "  ")
  }
}
