import Foundation

/// Runs `body`, and cancels it on SIGTERM or SIGINT so that it can clean up.
func cancellingOnSignal(_ body: @escaping @Sendable () async throws -> Void) async throws {
  let (signals, arrived) = AsyncStream<Void>.makeStream()
  let sources = [SIGTERM, SIGINT].map { number in
    signal(number, SIG_IGN)
    let source = DispatchSource.makeSignalSource(signal: number, queue: .global())
    source.setEventHandler { @Sendable in arrived.yield() }
    source.resume()
    return source
  }
  defer { for source in sources { source.cancel() } }
  let work = Task { try await body() }
  let watcher = Task { for await _ in signals { work.cancel() } }
  defer { watcher.cancel() }
  try await work.value
}
