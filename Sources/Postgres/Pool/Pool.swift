/// Lends connections to closures, each on a thread that belongs to its connection.
///
/// Connections are opened when they are needed and replaced when they fail. They rely on no session
/// state, so PgBouncer's transaction mode is fine.
package final class Pool: Sendable {
  package struct Statistics: Hashable, Sendable {
    /// Connections that are established.
    package var open: Int
    /// Connections that are lent out.
    package var busy: Int
    /// Calls that have no connection yet.
    package var waiting: Int
  }

  let connector: Connector
  private let queue: JobQueue

  /// - Parameters:
  ///   - connectionString: Any that libpq accepts. Unless it says otherwise, only a host that takes
  ///     writes will do, and each host has 4 seconds to answer.
  ///   - size: The most connections to open.
  ///   - waiterLimit: The most calls that may wait; any more fail at once.
  package init(connectionString: String, size: Int = 8, waiterLimit: Int = 10_000) {
    connector = Connector(connectionString: connectionString)
    queue = JobQueue(connector: connector, workerLimit: max(1, size), waiterLimit: waiterLimit)
  }

  deinit {
    queue.close {}
  }

  package var statistics: Statistics { queue.statistics }

  /// Runs `body` with a connection, which it must not keep.
  ///
  /// `timeout` bounds the wait for a connection and then each silence of the server. Cancelling the
  /// task ends the wait; a body that has begun is left to finish, so that its outcome is known.
  package func withConnection<Value: Sendable>(
    timeout: Duration = .seconds(10), _ body: @escaping @Sendable (Connection) throws -> Value
  ) async throws -> Value {
    let cancellation = Job.Cancellation()
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        queue.submit(
          Job(timeout: timeout, cancellation: cancellation) { connection in
            let outcome = Result { try body(connection) }
            return { continuation.resume(with: outcome) }
          } fail: {
            continuation.resume(throwing: $0)
          })
      }
    } onCancel: {
      cancellation.set()
    }
  }

  /// Runs `body` in a READ COMMITTED transaction, which is durable once this returns and is rolled
  /// back if `body` throws. The server, too, holds each statement and each pause to `timeout`.
  package func withTransaction<Value: Sendable>(
    timeout: Duration = .seconds(10), _ body: @escaping @Sendable (Connection) throws -> Value
  ) async throws -> Value {
    try await withConnection(timeout: timeout) { try $0.transaction(body) }
  }

  /// Fails the calls that are waiting, lets those that are running finish, and disconnects.
  package func close() async {
    await withCheckedContinuation { continuation in queue.close { continuation.resume() } }
  }
}
