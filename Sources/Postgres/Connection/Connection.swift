import CLibPQ

/// A connection that ``Pool`` lends for the length of a closure. Its calls block.
package final class Connection {
  private let link: Link
  private let options: ConnectionOptions
  private var lastUse = ContinuousClock.now
  private var cancellation: Job.Cancellation?
  private var keepsSession: Bool?
  private var preparedNames: Set<String> = []
  private var lastPlanned = ContinuousClock.now
  private var queued: [(sql: SQL, name: String?, answer: Answer)] = []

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
  ///
  /// - Parameter name: For a frequent statement, which is then not planned every time, except
  ///   behind a pooler. A name stands for one text, for each list of parameter types.
  @discardableResult
  package func query(_ sql: SQL, preparedAs name: String? = nil) throws -> Rows {
    try enqueue(sql, preparedAs: name).rows()
  }

  /// For a statement of a transaction whose rows are not wanted yet. It travels with the next that
  /// is run, which saves a round trip, and its failure is thrown there.
  @discardableResult
  package func enqueue(_ sql: SQL, preparedAs name: String? = nil) throws -> Answer {
    try sql.check()
    let answer = Answer(connection: self)
    queued.append(
      (sql, try name.map(sql.variant).flatMap { try prepare(sql, as: $0) ? $0 : nil }, answer))
    return answer
  }

  /// False behind a pooler, which keeps no session.
  private func prepare(_ sql: SQL, as name: String) throws -> Bool {
    if preparedNames.contains(name) { return true }
    if keepsSession == nil { keepsSession = try !isPooled() }
    guard keepsSession == true else { return false }
    try runQueued()
    try link.prepare(sql, as: name)
    try receive()
    preparedNames.insert(name)
    return true
  }

  fileprivate func runQueued() throws {
    let statements = exchange(&queued, with: [])
    guard statements.count > 1 else {
      for (sql, name, answer) in statements {
        try link.send(sql, preparedAs: name)
        answer.result = try receive()
      }
      return
    }
    try link.send(pipeline: statements.map { ($0.sql, $0.name) })
    var outcomes: [Result<Rows, any Error>] = []
    while outcomes.count < statements.count, !link.isBroken {
      outcomes.append(Result { try receive() })
    }
    if !link.isBroken { try link.endPipeline() }
    for (statement, outcome) in zip(statements, outcomes) {
      statement.answer.result = try outcome.get()
    }
  }

  /// Runs one statement and passes on each row as it arrives, in constant memory.
  ///
  /// It stops if the calling task is cancelled. Stopping early, for that reason or because `body`
  /// throws, gives up the connection and its transaction.
  package func forEachRow(_ sql: SQL, _ body: (Row) throws -> Void) throws {
    try sql.check()
    try runQueued()
    try link.send(sql, rowByRow: true)
    try receive { row in
      if isCancelled { throw CancellationError() }
      try body(row)
    }
  }

  /// Lends the rows of a table, or of a `select` in brackets that has no parameters. `body` must read
  /// them all, or throw. Stopping is as for ``forEachRow(_:_:)``.
  package func copy(
    _ source: SQL, columns: SQL? = nil, _ body: @escaping (CopyStream) throws -> Void
  ) throws {
    let types = try query("select \(columns ?? "*") from \(source) as source limit 0").types
    let stream = CopyStream(types: types) { [self] chunk in
      if chunk.isEmpty, isCancelled { throw CancellationError() }
      return try link.receiveCopiedRow(appendingTo: &chunk)
    }
    let list = columns.map { "(\($0.text))" } ?? ""
    try link.send(script: "copy \(source.text) \(list) to stdout (format binary)")
    try receive(copying: { try body(stream) })
  }

  /// Runs statements that are separated by semicolons, stopping at the first that fails.
  package func execute(script: String) throws {
    try runQueued()
    try link.send(script: script)
    try receive()
  }

  /// Reads results until the server is ready again, and returns the last.
  @discardableResult
  private func receive(
    eachRow: (Row) throws -> Void = { _ in }, copying: (() throws -> Void)? = nil
  ) throws -> Rows {
    var last: Rows?
    var refusal: PostgresError?
    do {
      while let rows = try link.receive() {
        switch rows.status {
        case PGRES_SINGLE_TUPLE: try eachRow(rows[0])
        case PGRES_TUPLES_OK, PGRES_COMMAND_OK, PGRES_EMPTY_QUERY, PGRES_PIPELINE_ABORTED:
          last = rows
        case PGRES_COPY_OUT where copying != nil: try copying?()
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

/// The rows of a statement that has been enqueued. It must not outlive the loan of its connection.
package final class Answer {
  private unowned let connection: Connection
  fileprivate var result: Rows?

  fileprivate init(connection: Connection) {
    self.connection = connection
  }

  /// Runs all that is enqueued, unless the rows have come already.
  package func rows() throws -> Rows {
    if result == nil { try connection.runQueued() }
    guard let result else { throw PostgresError("the statement, or one before it, has failed") }
    return result
  }
}

// MARK: - Asking without blocking

extension Connection {
  /// Sends a statement that has been run by this name before, and returns the socket on which its
  /// rows will arrive. From now on, a call that would have to wait fails.
  func begin(_ statement: SQL, preparedAs name: String) throws -> Int32 {
    link.timeout = .zero
    let name = statement.variant(of: name)
    try link.send(statement, preparedAs: preparedNames.contains(name) ? name : nil)
    return link.socket
  }

  /// Takes the rows, which the server sends in one piece if they are few.
  func finish() throws -> Rows {
    try link.takeWaitingInput()
    return try receive()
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
    queued = []
    if link.transactionStatus != PQTRANS_IDLE { try? execute(script: "ROLLBACK") }
    lastUse = .now
  }

  /// Runs `body` in a transaction, and returns only once that is durably committed.
  func transaction<Value>(_ body: (Connection) throws -> Value) throws -> Value {
    // Everything is local to the transaction, which is all that PgBouncer keeps together.
    // The timeouts free this transaction's locks even if its client has frozen or vanished.
    let limit = String(max(1, link.timeout.milliseconds))
    try enqueue("BEGIN ISOLATION LEVEL READ COMMITTED")
    try enqueue(
      """
      SELECT set_config('statement_timeout', \(limit), true),
        set_config('idle_in_transaction_session_timeout', \(limit), true),
        CASE current_setting('synchronous_commit')
          WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
      """, preparedAs: "begin")
    // A plan that was made for a small table would be kept long after the table has grown.
    if keepsSession == true, lastPlanned.duration(to: .now) > .seconds(1) {
      try enqueue("DISCARD PLANS")
      lastPlanned = .now
    }
    let value = try body(self)
    guard try query("COMMIT").commandTag == "COMMIT" else {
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

extension Connection {
  /// Enqueues a statement that finds that many rows. For very many it is planned afresh, since a plan
  /// that was kept from when its table was tiny would compare each of them with every row.
  @discardableResult
  package func enqueue(_ sql: SQL, finding count: Int, preparedAs name: String?) throws -> Answer {
    try enqueue(sql, preparedAs: count <= 1_000 ? name : nil)
  }

  /// Enqueues a statement that finds rows by their keys, and passes it the keys as an array of `type`.
  ///
  /// The subquery hides their number from the planner, which would read a whole table for a thousand.
  package func lookUp<Key: PostgresValue>(
    _ keys: [Key], of type: String, preparedAs name: String, _ statement: (SQL) -> SQL
  ) throws -> Answer {
    try enqueue(
      statement("(select \(keys))::\(unsafe: type)[]"),
      finding: keys.count, preparedAs: name)
  }
}
