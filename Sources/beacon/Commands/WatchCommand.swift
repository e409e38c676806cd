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
    """
  static let examples = ["beacon watch", "beacon watch --flag low_battery --format json"]

  var filters = FilterOptions()
  @Option("since", "Start after this update_seq, not now. 0 replays every beacon.", value: "N")
  var since: UInt64?
  @Option("limit", "Stop after this many changes.", value: "N") var limit: RowLimit?
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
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
      page = try await next(after: page, from: client)
    }
  }

  private func next(after page: Changes, from client: BeaconClient) async throws -> Changes {
    var isLost = false
    while true {
      do {
        let next = try await client.changes(
          since: page.updateSeq, epoch: page.epoch, wait: isLost ? nil : .seconds(30))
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
