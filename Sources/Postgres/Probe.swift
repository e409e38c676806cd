import Foundation

/// Asks one brief question over and over without blocking, and so without the four changes of
/// thread that a ``Pool`` would cost. It gives no reason for a failure: ask a pool for that.
///
/// Unchecked because `lock` guards every variable, and a connection in use is out of `idle`.
package final class Probe: @unchecked Sendable {
  private let connector: Connector
  private let statement: SQL
  private let lock = NSLock()
  private var idle: Connection?
  /// Whether there is a connection, in use or not, or an attempt at one.
  private var isStarted = false
  private var nextAttempt = ContinuousClock.now
  private var isClosed = false

  private static let name = "probe"

  /// Of several hosts, it tries first the one that `pool` has turned to.
  package init(beside pool: Pool, statement: SQL) {
    connector = pool.connector
    self.statement = statement
  }

  /// The statement's rows, or nil if it has no connection or loses it.
  ///
  /// - Parameter awaitInput: Waits until a socket is readable, or gives up and returns false.
  package func ask(awaitInput: (Int32) async -> Bool) async -> Rows? {
    guard let connection = lock.withLock({ idle.take() }) else { return nil }
    var rows: Rows?
    if let socket = try? connection.begin(statement, preparedAs: Self.name),
      await awaitInput(socket)
    {
      rows = try? connection.finish()
    }
    keep(rows != nil && connection.isReusable ? connection : nil)
    return rows
  }

  /// Starts to connect in the background if need be, at most once a second.
  package func connect() {
    let isDue = lock.withLock {
      guard !isStarted, !isClosed, nextAttempt <= .now else { return false }
      (isStarted, nextAttempt) = (true, .now + .seconds(1))
      return true
    }
    guard isDue else { return }
    Thread.detachNewThread { [self] in
      let connection = try? connector.connect()
      let rows = try? connection?.query(statement, preparedAs: Self.name)
      keep(rows == nil ? nil : connection)
    }
  }

  package func close() {
    lock.withLock { (isClosed, idle) = (true, nil) }
  }

  private func keep(_ connection: Connection?) {
    lock.withLock {
      idle = isClosed ? nil : connection
      isStarted = idle != nil
    }
  }
}
