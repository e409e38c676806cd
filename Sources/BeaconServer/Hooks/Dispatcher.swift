import BeaconContract
import BeaconRegistry
import Foundation
import RestMapping
import Webhooks

/// Delivers events. Each hook that has any is one task on one server, so none holds up another.
actor Dispatcher {
  private let registry: Registry
  private let rule: AddressRule
  private let log: Log
  private let holder = UUID()
  private var busy: Set<Int> = []

  init(registry: Registry, rule: AddressRule, log: Log) {
    (self.registry, self.rule, self.log) = (registry, rule, log)
  }

  func run() async {
    await withDiscardingTaskGroup { group in
      repeat {
        do {
          for hook in try await registry.holdHooks(as: holder) where busy.insert(hook).inserted {
            group.addTask { await self.serve(hook) }
          }
        } catch {
          log.background(error, trying: "look for events to deliver")
        }
      } while (try? await Task.sleep(for: .milliseconds(500))) != nil
    }
  }

  /// Until nothing is due, or an attempt fails. What is not noted as delivered is sent again.
  private func serve(_ hook: Int) async {
    defer { busy.remove(hook) }
    let courier = Courier(obeying: rule, userAgent: "beacond/\(registryVersion)")
    var delivered: Delivery?
    do {
      while let next = try await registry.delivery(of: hook, heldBy: holder, after: delivered),
        try await attempt(next, by: courier)
      {
        delivered = next
      }
    } catch {
      log.background(error, trying: "deliver for hook \(hook)")
    }
  }

  private func attempt(_ delivery: Delivery, by courier: Courier) async throws -> Bool {
    let outcome = try await courier.post(delivery.message(), to: Target(delivery.url))
    try Task.checkCancellation()
    let reason: String
    switch outcome {
    case .answered(200..<300, _): return true
    case .answered(let status, let retryAfter):
      let hint = (300..<400).contains(status) ? ", and redirects are not followed" : ""
      reason = "the receiver answered \(status)\(hint)"
      try await registry.noteFailure(
        of: delivery, status: status, reason: reason, retryAfter: retryAfter)
    case .unreached(let cause):
      reason = cause
      try await registry.noteFailure(of: delivery, status: nil, reason: reason)
    }
    // Its address is left out, since a chat room's is a secret.
    if delivery.failing == 0 { log.event("hook \(delivery.hook) is failing: \(reason)") }
    return false
  }
}

extension Delivery {
  fileprivate func message() throws -> Message {
    let text = event.sentence { "“\($0.chatSafe)”" }
    let time = ISO8601.string(from: event.timestamp).prefix(19)
    let body =
      try format == .text
      ? Mapper().encode(["text": "\(text) When: \(time)Z."]) : Mapper().encode(event)
    return Message(id: event.id, json: Array(body), secret: secret)
  }
}
