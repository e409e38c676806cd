import CLibPQ

/// A connection that ``Pool`` lends for the length of a closure. Its calls block.
package final class Connection {
  private let link: Link
  private let options: ConnectionOptions
  private var lastUse = ContinuousClock.now
  private var cancellation: Job.Cancellation?
  /// Whether each statement that has been asked for by name is prepared.
  private var isPrepared: [String: Bool] = [:]

  init(to options: ConnectionOptions) throws(PostgresError) {
    self.options = options
    link = try Link(to: options)
  }

  package var isCancelled: Bool { cancellation?.isSet == true }

  /// libpq's keywords for this connection, with its password if it has one.
  package var keywords: [String: String] { options.values }

  /// Whether something like PgBouncer stands in between, which makes up the process's number.
  package func isPooled() throws -> Bool {
    try query("select pg_backend_pid()")[0].get(0) != link.serverProcess
  }

  /// Runs one statement and returns all of its rows.
  @discardableResult
  package func query(_ sql: SQL) throws -> Rows {
    try link.send(sql)
    return try receive()
  }

  /// Runs a frequent statement whose best plan does not depend on its values, and plans it once. A
  /// name stands for one text. Behind a pooler, which keeps no session, it is planned every time.
  @discardableResult
  package func query(_ sql: SQL, preparedAs name: String) throws -> Rows {
    if isPrepared[name] == nil {
      let keepsSession = try !isPooled()
      if keepsSession {
        try link.prepare(sql, as: name)
        try receive()
      }
      isPrepared[name] = keepsSession
    }
    try send(sql, preparedAs: name)
    return try receive()
  }

  private func send(_ sql: SQL, preparedAs name: String) throws {
    try link.send(sql, preparedAs: isPrepared[name] == true ? name : nil)
  }

  /// Runs one statement and passes on each row as it arrives, in constant memory.
  ///
  /// It stops if the calling task is cancelled. Stopping early, for that reason or because `body`
  /// throws, gives up the connection and its transaction.
  package func forEachRow(_ sql: SQL, _ body: (Row) throws -> Void) throws {
    try link.send(sql, rowByRow: true)
    try receive { row in
      if isCancelled { throw CancellationError() }
      try body(row)
    }
  }

  /// Runs statements that are separated by semicolons, stopping at the first that fails.
  package func execute(script: String) throws {
    try link.send(script: script)
    try receive()
  }

  /// Reads results until the server is ready again, and returns the last.
  @discardableResult
  private func receive(eachRow: (Row) throws -> Void = { _ in }) throws -> Rows {
    var last: Rows?
    var refusal: PostgresError?
    do {
      while let rows = try link.receive() {
        switch rows.status {
        case PGRES_SINGLE_TUPLE: try eachRow(rows[0])
        case PGRES_TUPLES_OK, PGRES_COMMAND_OK, PGRES_EMPTY_QUERY: last = rows
        case PGRES_FATAL_ERROR: refusal = refusal ?? rows.serverError ?? link.failure()
        default: throw PostgresError("COPY to or from the client is not supported")
        }
      }
    } catch {
      link.isBroken = true
      // What the server said before it hung up explains more than the hanging up.
      guard let refusal else { throw error }
      throw PostgresError(refusal.message, sqlState: refusal.sqlState, isUnavailable: true)
    }
    if refusal?.sqlState == PostgresError.readOnlyState, options.needsWrites {
      link.isBroken = true
    }
    guard refusal == nil, let last else { throw refusal ?? link.failure() }
    return last
  }
}

// MARK: - Asking without blocking

extension Connection {
  /// Sends a statement that has been run by this name before, and returns the socket on which its
  /// rows will arrive. From now on, a call that would have to wait fails.
  func begin(_ statement: SQL, preparedAs name: String) throws -> Int32 {
    link.timeout = .zero
    try send(statement, preparedAs: name)
    return link.socket
  }

  /// Takes the rows, which the server sends in one piece if they are few.
  func finish() throws -> Rows {
    try receive()
  }
}

// MARK: - What the pool does around a closure

extension Connection {
  /// Lends the connection, and rolls back any transaction that `body` leaves open.
  func lend(timeout: Duration, cancellation: Job.Cancellation, to body: () -> Void) {
    link.timeout = timeout
    self.cancellation = cancellation
    body()
    self.cancellation = nil
    if link.transactionStatus != PQTRANS_IDLE { try? execute(script: "ROLLBACK") }
    lastUse = .now
  }

  /// Runs `body` in a transaction, and returns only once that is durably committed.
  func transaction<Value>(_ body: (Connection) throws -> Value) throws -> Value {
    // Everything is local to the transaction, which is all that PgBouncer keeps together.
    // The timeouts free this transaction's locks even if its client has frozen or vanished.
    let limit = max(1, link.timeout.milliseconds)
    try execute(
      script: """
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL statement_timeout = \(limit);
        SET LOCAL idle_in_transaction_session_timeout = \(limit);
        SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off'
        """)
    let value = try body(self)
    try link.send(script: "COMMIT")
    guard try receive().commandTag == "COMMIT" else {
      throw PostgresError("the transaction was rolled back, because a statement in it failed")
    }
    return value
  }

  /// Whether nothing that is known so far speaks against using the connection again.
  var isReusable: Bool {
    guard !link.isBroken, link.transactionStatus == PQTRANS_IDLE else { return false }
    return !options.needsWrites || link.reported("default_transaction_read_only") != "on"
  }

  /// Checks the connection before it is lent. One that has lain idle costs a round trip, since its
  /// host may have frozen or vanished without a word.
  func isAlive() -> Bool {
    guard lastUse.duration(to: .now) > .seconds(1) || link.hasUnreadInput else { return true }
    link.timeout = options.connectTimeout
    return (try? execute(script: "SELECT")) != nil && isReusable
  }
}
