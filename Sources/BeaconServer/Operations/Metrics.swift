import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import Postgres

/// Counts since the server started, and their Prometheus text.
///
/// Unchecked because `lock` guards every variable.
final class Metrics: @unchecked Sendable {
  private struct Route {
    let handler: Handler?
    var byStatus: [(status: Int, count: Int)] = []
    /// One more than there are bounds; not cumulative.
    var byDuration = [Int](repeating: 0, count: bounds.count + 1)
    var seconds = 0.0

    /// From the contract, never a client's text, so the labels are few and safe.
    var name: String { handler?.operation.name ?? "unmatched" }

    mutating func count(status: Int, seconds: Double) {
      byStatus[byStatus.index(where: { $0.status == status }, orAdding: (status, 0))].count += 1
      byDuration[bounds.firstIndex { seconds <= $0 } ?? bounds.count] += 1
      self.seconds += seconds
    }
  }

  private static let bounds = [0.000_25, 0.001, 0.002_5, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10]

  let server = Server.Gauges()
  private let startedAt = Date()
  private let lock = NSLock()
  private var routes: [Route] = []
  private var sightings = (accepted: 0, duplicate: 0, rejected: 0)

  func count(_ handler: Handler?, status: Int, seconds: Double) {
    lock.withLock {
      let index = routes.index(where: { $0.handler === handler }, orAdding: Route(handler: handler))
      routes[index].count(status: status, seconds: seconds)
    }
  }

  func count(_ receipt: Receipt) {
    lock.withLock {
      sightings.accepted += receipt.accepted
      sightings.duplicate += receipt.duplicates
      sightings.rejected += receipt.rejected.count
    }
  }

  func text(describing registry: Registry, problems: Problems) -> String {
    let routes = lock.withLock { self.routes }.map { ($0.name, $0) }.sorted { $0.0 < $1.0 }
    let sightings = lock.withLock { self.sightings }
    let snapshot = registry.follower.latest
    let pool = registry.pool.statistics
    var page = Page()
    page.family("requests_total", "counter", "Requests answered; refusals have a status of 400 up.")
    for (name, route) in routes {
      for (status, count) in route.byStatus.sorted(by: <) {
        page.sample(count, #"route="\#(name)",status="\#(status)""#)
      }
    }
    page.family("request_duration_seconds", "histogram", "Time until a reply's headers were ready.")
    for (name, route) in routes {
      var count = 0
      for (bound, more) in zip(Self.bounds.map(\.description) + ["+Inf"], route.byDuration) {
        count += more
        page.sample(count, #"route="\#(name)",le="\#(bound)""#, suffix: "_bucket")
      }
      page.sample(route.seconds, #"route="\#(name)""#, suffix: "_sum")
      page.sample(count, #"route="\#(name)""#, suffix: "_count")
    }
    page.family("sightings_total", "counter", "Sightings received, by what became of them.")
    page.sample(sightings.accepted, #"outcome="accepted""#)
    page.sample(sightings.duplicate, #"outcome="duplicate""#)
    page.sample(sightings.rejected, #"outcome="rejected""#)
    page.gauge("index_beacons", snapshot?.beaconCount ?? 0, "Beacons in the index.")
    page.gauge("index_places", snapshot?.placeCount ?? 0, "Other documents in the index.")
    page.gauge("index_update_seq", snapshot?.updateSeq ?? 0, "The last change in the index.")
    page.gauge(
      "index_lag_seconds", registry.follower.staleness / .seconds(1),
      "Time since the index was last known to equal the database.")
    page.gauge("waiting_feeds", registry.feeds.waitingCount, "Feeds waiting for a change.")
    page.gauge("pool_open_connections", pool.open, "Database connections that are open.")
    page.gauge("pool_busy_connections", pool.busy, "Database connections in use.")
    page.gauge("pool_waiting_calls", pool.waiting, "Calls waiting for a database connection.")
    describe(problems, on: &page)
    describeServer(on: &page)
    describeProcess(on: &page)
    return page.text
  }

  private func describe(_ problems: Problems, on page: inout Page) {
    if let beacons = problems.beacons {
      page.family("beacons_with_problem", "gauge", "Registered beacons that have each problem.")
      for (problem, count) in beacons.sorted(by: <) {
        page.sample(count, #"problem="\#(problem)""#)
      }
    }
    if let gateways = problems.gateways {
      page.gauge("gateways", gateways.count, "Gateways that the registry knows.")
      page.gauge("gateways_offline", gateways.count { !$0.isOnline }, "Those that are offline.")
      let unplaced = gateways.count { $0.coordinate == nil }
      page.gauge("gateways_unplaced", unplaced, "Those that have no position.")
    }
    if let hooks = problems.hooks {
      page.gauge(
        "hooks_failing", hooks.count { $0.failing > 0 }, "Hooks whose last attempt failed.")
      page.gauge("hook_backlog", hooks.reduce(0) { $0 + $1.waiting }, "Deliveries yet to be made.")
    }
  }

  private func describeServer(on page: inout Page) {
    let reading = server.reading
    page.gauge("open_connections", reading.connections, "Connections from clients.")
    page.gauge("unread_reply_bytes", reading.unreadReplyBytes, "Replies waiting to be read.")
    page.family("shed_clients_total", "counter", "Clients dropped or refused to protect the rest.")
    for reason in Server.Shedding.allCases {
      page.sample(reading.shed[reason] ?? 0, #"reason="\#(reason.rawValue)""#)
    }
    page.family("build_info", "gauge", "Always 1; the label is the version.")
    page.sample(1, #"version="\#(registryVersion)""#)
  }

  /// These have the names that Prometheus's own libraries give them, which dashboards expect.
  private func describeProcess(on page: inout Page) {
    page.prefix = "process_"
    page.gauge("start_time_seconds", Int(startedAt.timeIntervalSince1970), "When it started.")
    page.family("cpu_seconds_total", "counter", "Processor time used.")
    page.sample(Double(clock()) / 1_000_000)
    let sizes = try? String(contentsOfFile: "/proc/self/statm", encoding: .utf8)
    if let pages = sizes?.split(separator: " ").dropFirst().first.flatMap({ Int($0) }) {
      page.gauge("resident_memory_bytes", pages * Int(getpagesize()), "Memory in use.")
    }
    if let open = try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd") {
      page.gauge("open_fds", open.count, "Open file descriptors.")
    }
  }

  private struct Page {
    var text = ""
    var prefix = "beacond_"
    private var name = ""

    mutating func family(_ name: String, _ type: String, _ help: String) {
      self.name = prefix + name
      text += "# HELP \(self.name) \(help)\n# TYPE \(self.name) \(type)\n"
    }

    mutating func sample(_ value: some Numeric, _ labels: String? = nil, suffix: String = "") {
      text += "\(name)\(suffix)\(labels.map { "{\($0)}" } ?? "") \(value)\n"
    }

    mutating func gauge(_ name: String, _ value: some Numeric, _ help: String) {
      family(name, "gauge", help)
      sample(value)
    }
  }
}

extension Array {
  /// Among a few elements, this is quicker than hashing a key.
  fileprivate mutating func index(
    where matches: (Element) -> Bool, orAdding new: @autoclosure () -> Element
  ) -> Int {
    if let index = firstIndex(where: matches) { return index }
    append(new())
    return count - 1
  }
}
