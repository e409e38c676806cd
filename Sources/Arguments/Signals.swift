import Foundation

/// Runs `body`, and cancels it on SIGTERM or SIGINT so that it can clean up.
/// Ctrl-C during that clean-up ends the program at once.
package func cancellingOnSignal(_ body: @escaping @Sendable () async throws -> Void) async throws {
  let (signals, arrived) = AsyncStream<Int32>.makeStream()
  let sources = [SIGTERM, SIGINT].map { number in
    signal(number, SIG_IGN)
    let source = DispatchSource.makeSignalSource(signal: number, queue: .global())
    source.setEventHandler { @Sendable in arrived.yield(number) }
    source.resume()
    return source
  }
  defer { for source in sources { source.cancel() } }
  let work = Task { try await body() }
  let watcher = Task {
    var cancelled: ContinuousClock.Instant?
    for await number in signals {
      work.cancel()
      let first = cancelled ?? .now
      cancelled = first
      // A wrapper such as `timeout` delivers one signal twice.
      if number == SIGINT, first.duration(to: .now) > .milliseconds(150) { _exit(128 + number) }
    }
  }
  defer { watcher.cancel() }
  try await work.value
}
