import Arguments
import BeaconClient
import BeaconFiles
import Foundation
import MQTT

/// Joins a broker to a registry: messages -> `Intake` -> outbox -> registry.
///
/// Each job runs apart from the others, so a registry that hangs delays neither reading nor saving.
struct Listener: Sendable {
  /// Over five million sightings, which is some hours of a large site.
  private static let outboxBytes = 1 << 30

  private let broker: Broker
  private let subscription: Subscription
  private let connection: Connection
  private let client: BeaconClient
  private let outbox: Outbox
  private let intake: Guarded<Intake>

  init(broker: Broker, topics: [TopicFilter], connection: Connection) throws {
    let filters =
      topics.isEmpty ? GatewayMessages.usualTopics.compactMap { TopicFilter($0) } : topics
    (self.broker, self.connection, client) = (broker, connection, connection.client)
    subscription = Subscription(to: filters, on: broker)
    outbox = try LocalData(for: client).makeOutbox(maxBytes: Self.outboxBytes)
    intake = Guarded(Intake(topics: topics))
  }

  /// Runs until it is cancelled, and then saves all that it holds.
  func run() async throws {
    await Self.allowing(.seconds(2)) { await learn() }
    try await withThrowingTaskGroup { group in
      group.addTask { try await follow() }
      group.addTask { await Self.every(.seconds(1)) { intake.with { $0.expire() } } }
      group.addTask { await Self.every(.milliseconds(200)) { await save() } }
      group.addTask { await Self.every(.milliseconds(500)) { await deliver() } }
      group.addTask { await Self.every(.milliseconds(500)) { await reportPresence() } }
      group.addTask { await Self.every(.seconds(5)) { await learn() } }
      for try await _ in group {}
    }
    intake.with { $0.expire(everything: true) }
    await save()
    await Self.allowing(.seconds(3)) {
      await deliver()
      await reportPresence()
    }
    let unsaved = intake.with { $0.unsaved.count }
    guard unsaved == 0 else {
      throw CommandFailure("could not save \(unsaved.counting("sighting"))")
    }
  }

  private func follow() async throws {
    do {
      try await subscription.run { event in intake.with { take(event, into: &$0) } }
    } catch {
      let advice =
        error.kind == .login
        ? "check --username and BEACON_MQTT_PASSWORD" : "check the host's name and --ca-file"
      throw CommandFailure("cannot use \(broker): \(error.reason); \(advice)")
    }
  }

  private func take(_ event: Subscription.Event, into intake: inout Intake) {
    switch event {
    case .message(let message): intake.read(message)
    case .failed(let failure):
      intake.log.set(.broker, to: "Cannot listen to \(broker): \(failure.reason). Still trying.")
    case .subscribed(let denied):
      intake.log.set(.broker, to: "Listening to \(broker), for \(connection.url).")
      for topic in denied { intake.log.once("Warning: the broker does not allow \(topic)") }
    }
  }

  private func save() async {
    while case let batch = intake.with({ $0.takeUnsaved() }), !batch.isEmpty {
      do {
        try await outbox.record(batch)
        intake.with { $0.log.clear(.outbox, saying: "Saving sightings again.") }
      } catch {
        return intake.with {
          $0.putBack(batch)
          $0.log.set(.outbox, to: "Cannot save sightings: \(cause(of: error))")
        }
      }
    }
  }

  private func deliver() async {
    let delivery = await outbox.flush(to: client)
    intake.with { intake in
      for refused in delivery.rejected {
        intake.log.note("Refused: a sighting of \(refused.sighting.beacon): \(refused.reason)")
      }
      for problem in delivery.unreadable { intake.log.once("Warning: \(problem)") }
      if delivery.failure == nil, delivery.sent > 0 {
        intake.log.clear(.sightings, saying: "The registry takes sightings again.")
      }
    }
    if let error = delivery.failure { await fail(.sightings, "Sightings wait on disk", error) }
  }

  private func reportPresence() async {
    let reports = intake.with { $0.attendance.due(now: Date()) }
    guard !reports.isEmpty else { return }
    do {
      try await client.reportPresence(reports)
      intake.with {
        $0.attendance.didReport(reports)
        $0.log.clear(.presence)
      }
    } catch {
      await fail(.presence, "Cannot report which gateways are online", error)
    }
  }

  /// While the registry is away, what it last said holds.
  private func learn() async {
    do {
      var filter = BeaconFilter()
      filter.isMobile = true
      let tags = try await client.beacons(filter)
        .reduce(into: Set<BeaconID>()) { $0.insert($1.id) }
      let gateways = try await client.gateways()
      intake.with {
        $0.learn(tags: tags, gateways: gateways)
        $0.log.clear(.tags)
      }
    } catch {
      await fail(.tags, "Cannot learn which beacons are tags", error)
    }
  }

  private func fail(_ subject: ListenLog.Subject, _ consequence: String, _ error: any Error) async {
    guard !Task.isCancelled else { return }
    let reason = cause(of: connection.explaining(error))
    intake.with { $0.log.set(subject, to: "\(consequence): \(reason)") }
    try? await Task.sleep(for: .seconds(1))
  }

  private static func every(_ interval: Duration, _ job: () async -> Void) async {
    while (try? await Task.sleep(for: interval)) != nil { await job() }
  }

  /// Gives a job that much time, even if the caller has been cancelled.
  private static func allowing(_ limit: Duration, _ job: @escaping @Sendable () async -> Void) async
  {
    let work = Task { await job() }
    let timer = Task {
      try? await Task.sleep(for: limit)
      work.cancel()
    }
    await work.value
    timer.cancel()
  }
}

/// The value is reached only under the lock.
private final class Guarded<Value>: @unchecked Sendable {
  private let lock = NSLock()
  private var value: Value

  init(_ value: Value) {
    self.value = value
  }

  func with<Result>(_ body: (inout Value) -> Result) -> Result {
    lock.withLock { body(&value) }
  }
}
