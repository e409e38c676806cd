import Foundation

/// Follows topics on a broker, and connects again whenever it must.
///
/// Sessions are clean and at QoS 0. So no message comes twice, and none comes from a queue at the
/// broker, where it would have aged by an unknown time.
package struct Subscription: Sendable {
  package enum Event: Sendable {
    case message(Message)
    case subscribed(denied: [TopicFilter])
    /// An attempt failed, or the connection ended. Another attempt follows.
    case failed(Failure)
  }

  package struct Message: Sendable {
    package let topic: String
    /// Nil if it is longer than `Subscription.payloadBytes`.
    package let payload: [UInt8]?
    /// Whether the broker had kept it from before the subscription.
    package let isRetained: Bool
  }

  package struct Failure: Error, Equatable {
    package enum Kind: Sendable { case connection, login, certificate }

    package let kind: Kind
    package let reason: String
  }

  package static let payloadBytes = 1 << 20
  private static let longestPause = 3.0

  private let broker: Broker
  private let filters: [TopicFilter]

  package init(to filters: [TopicFilter], on broker: Broker) {
    self.broker = broker
    self.filters = filters
  }

  /// Runs until it is cancelled. It throws only if the login or the certificate is refused before
  /// it has ever been let in, since that is a wrong setting.
  ///
  /// `receive` is called on one thread, and nothing more is read until it returns.
  package func run(_ receive: @escaping @Sendable (Event) -> Void) async throws(Failure) {
    let (stop, stopped) = (DispatchSemaphore(value: 0), DispatchGroup())
    let (ending, end) = AsyncStream.makeStream(of: Failure?.self)
    stopped.enter()
    let thread = Thread {
      let refusal = follow(receive) { stop.wait(timeout: .now() + $0) == .success }
      stopped.leave()
      end.yield(refusal)
    }
    thread.stackSize = 8 << 20
    thread.start()
    for await case let refusal? in ending { throw refusal }
    stop.signal()
    // Nothing interrupts a name lookup or a connect, so such a thread is left behind.
    await withCheckedContinuation { continuation in
      DispatchQueue.global().async {
        _ = stopped.wait(timeout: .now() + 1)
        continuation.resume()
      }
    }
  }

  private func follow(_ receive: (Event) -> Void, isStopped: (_ waiting: Double) -> Bool)
    -> Failure?
  {
    var (pause, wasLetIn) = (0.1, false)
    repeat {
      do {
        let session = try Session(to: filters, on: broker)
        // During a handshake, libmosquitto may return at once with nothing done.
        while !isStopped(session.isSubscribed ? 0 : 0.005) {
          for event in try session.step() {
            if case .subscribed = event { (pause, wasLetIn) = (0.1, true) }
            receive(event)
          }
        }
        return nil
      } catch {
        guard wasLetIn || error.kind == .connection else { return error }
        receive(.failed(error))
      }
      pause = min(pause * 2, Self.longestPause)
    } while !isStopped(pause)
    return nil
  }
}
