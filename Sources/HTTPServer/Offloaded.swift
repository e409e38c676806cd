/// Runs heavy work on the cooperative pool, so that it does not hold up the server's other clients.
///
/// ```swift
/// let batch = try await offloaded { try decode(body) }
/// ```
///
/// It is still the request's task, so cancellation reaches it. It costs two changes of thread.
@concurrent package func offloaded<Value: Sendable>(
  _ work: @Sendable @concurrent () async throws -> Value
) async rethrows -> Value {
  try await withTaskExecutorPreference(globalConcurrentExecutor) { try await work() }
}
