import CLibPQ
import Foundation

/// A libpq handle that never blocks past a deadline. It moves statements out and results in.
final class Link {
  private let handle: OpaquePointer
  /// The longest that the server may stay silent.
  var timeout: Duration
  /// Set once the conversation cannot go on, after which the link must be dropped.
  var isBroken = false
  /// Whether the server is on this machine.
  private var isLocal = false
  /// Of the values in the statements that are under way.
  private var valueBytes = 0

  /// A server that has been sent more will not answer soon.
  private static let fewBytes = 8 << 10

  /// Connects to a single host.
  init(to options: ConnectionOptions) throws(PostgresError) {
    let handle = Array(options.values.keys).withCStrings { keys in
      Array(options.values.values).withCStrings { values in
        PQconnectStartParams(
          keys.map { UnsafePointer($0) }, values.map { UnsafePointer($0) }, 0)
      }
    }
    guard let handle else { throw .unavailable("libpq is out of memory") }
    self.handle = handle
    timeout = options.connectTimeout
    PQsetNoticeProcessor(handle, { _, _ in }, nil)

    var step = PQstatus(handle) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING
    while step != PGRES_POLLING_OK {
      guard step != PGRES_POLLING_FAILED else { throw failure() }
      try wait(for: step == PGRES_POLLING_READING ? POLLIN : POLLOUT)
      step = PQconnectPoll(handle)
    }
    guard PQsetnonblocking(handle, 1) == 0 else { throw failure() }
    isLocal = ["", "127.0.0.1", "::1"].contains(String(cString: PQhostaddr(handle)))
  }

  deinit {
    PQfinish(handle)
  }

  var transactionStatus: PGTransactionStatusType { PQtransactionStatus(handle) }

  var socket: Int32 { PQsocket(handle) }
  var serverProcess: Int32 { PQbackendPID(handle) }

  /// Whether the server has spoken unasked, which is how it says goodbye.
  var hasUnreadInput: Bool { poll(for: POLLIN, milliseconds: 0) != 0 }

  /// A setting that the server reports whenever it changes.
  func reported(_ setting: String) -> String? {
    PQparameterStatus(handle, setting).map { String(cString: $0) }
  }

  /// Sends one statement, asking for its result in binary.
  func send(_ sql: SQL, preparedAs name: String? = nil, rowByRow: Bool = false)
    throws(PostgresError)
  {
    try requireIdle()
    try write(sql, preparedAs: name)
    if rowByRow { PQsetSingleRowMode(handle) }
    try flush()
  }

  /// Sends several at once. After one that fails, the server passes over the rest.
  func send(pipeline statements: [(sql: SQL, name: String?)]) throws(PostgresError) {
    try requireIdle()
    guard PQenterPipelineMode(handle) == 1 else { throw failure() }
    for (sql, name) in statements { try write(sql, preparedAs: name) }
    guard PQpipelineSync(handle) == 1 else { throw failure() }
    try flush()
  }

  /// Call once the results of each statement have been received.
  func endPipeline() throws(PostgresError) {
    guard try receive()?.status == PGRES_PIPELINE_SYNC, PQexitPipelineMode(handle) == 1 else {
      throw failure()
    }
  }

  private func write(_ sql: SQL, preparedAs name: String?) throws(PostgresError) {
    let parameters = sql.parameters
    var joined: [UInt8] = []
    joined.reserveCapacity(parameters.reduce(1) { $0 + $1.bytes.count })
    for parameter in parameters { joined += parameter.bytes }
    valueBytes += joined.count
    let status = joined.withUnsafeBytes { joined in
      var next = joined.baseAddress?.assumingMemoryBound(to: CChar.self)
      let values = parameters.map { parameter in
        defer { next = next?.advanced(by: parameter.bytes.count) }
        return parameter.isNull ? nil : next?.advanced(by: 4)
      }
      let (count, formats) = (Int32(parameters.count), parameters.map { _ in Int32(1) })
      let lengths = parameters.map { Int32($0.bytes.count - 4) }
      if let name { return PQsendQueryPrepared(handle, name, count, values, lengths, formats, 1) }
      let types = parameters.map(\.type.oid)
      return PQsendQueryParams(handle, sql.text, count, types, values, lengths, formats, 1)
    }
    guard status == 1 else { throw failure() }
  }

  /// Sends any number of statements that have no parameters.
  func send(script: String) throws(PostgresError) {
    try SQL(stringLiteral: script).check()
    try requireIdle()
    guard PQsendQuery(handle, script) == 1 else { throw failure() }
    try flush()
  }

  func prepare(_ sql: SQL, as name: String) throws(PostgresError) {
    try requireIdle()
    let types = sql.parameters.map(\.type.oid)
    guard PQsendPrepare(handle, name, sql.text, Int32(types.count), types) == 1 else {
      throw failure()
    }
    try flush()
  }

  /// The next result, or nil when the server is ready for another statement.
  func receive() throws(PostgresError) -> Rows? {
    while PQisBusy(handle) == 1 { try takeInput(after: POLLIN) }
    return PQgetResult(handle).map(Rows.init)
  }

  /// False after the last, when `receive` says how the `COPY` ended.
  func receiveCopiedRow(appendingTo bytes: inout [UInt8]) throws(PostgresError) -> Bool {
    var row: UnsafeMutablePointer<CChar>?
    while case let count = PQgetCopyData(handle, &row, 1), count != -1 {
      if count > 0 {
        bytes += UnsafeRawBufferPointer(start: row, count: Int(count))
        PQfreemem(row)
        return true
      }
      guard count == 0 else { throw failure() }
      try takeInput(after: POLLIN)
    }
    return false
  }

  /// Marks the link broken, and gives libpq's account of why.
  func failure() -> PostgresError {
    isBroken = true
    let account = String(cString: PQerrorMessage(handle)).prefix { $0 != "\n" }
    return .unavailable("the database cannot be reached: \(account)")
  }

  private func requireIdle() throws(PostgresError) {
    guard !isBroken else { throw .unavailable("the connection to the database was given up") }
    guard transactionStatus != PQTRANS_ACTIVE else {
      throw PostgresError("the connection is still reading the rows of another statement")
    }
    valueBytes = 0
  }

  private func flush() throws(PostgresError) {
    while case let state = PQflush(handle), state != 0 {
      guard state == 1 else { throw failure() }
      // The server may be unable to read until what it has written is taken.
      try takeInput(after: POLLIN | POLLOUT)
    }
  }

  private func takeInput(after events: Int32) throws(PostgresError) {
    try wait(for: events)
    try takeWaitingInput()
  }

  func takeWaitingInput() throws(PostgresError) {
    guard PQconsumeInput(handle) == 1 else { throw failure() }
  }

  private func wait(for events: Int32) throws(PostgresError) {
    guard socket >= 0 else { throw failure() }
    if isLocal, valueBytes <= Self.fewBytes, linger(for: events) { return }
    let deadline = ContinuousClock.now + timeout
    var remaining = timeout
    while poll(for: events, milliseconds: remaining.milliseconds) <= 0 {
      remaining = deadline - .now
      guard remaining > .zero else {
        isBroken = true
        throw .unavailable("the database did not answer within \(timeout)")
      }
    }
  }

  /// A server on this machine often answers in less time than it takes to wake a core that has gone
  /// idle, which was a quarter of the time of a small transaction.
  private func linger(for events: Int32) -> Bool {
    let end = ContinuousClock.now + min(timeout, .milliseconds(1))
    while .now < end {
      if poll(for: events, milliseconds: 0) > 0 { return true }
      sched_yield()
    }
    return false
  }

  private func poll(for events: Int32, milliseconds: Int32) -> Int32 {
    var request = pollfd(fd: socket, events: Int16(events), revents: 0)
    return Foundation.poll(&request, 1, milliseconds)
  }
}

extension [String] {
  /// Lends the strings as a C array that ends with a null pointer.
  package func withCStrings<Value>(_ body: ([UnsafeMutablePointer<CChar>?]) -> Value) -> Value {
    let pointers = map { strdup($0) }
    defer { for pointer in pointers { free(pointer) } }
    return body(pointers + [nil])
  }
}

extension Duration {
  /// Rounded up, and within what `poll` and PostgreSQL's timeouts accept.
  var milliseconds: Int32 {
    Int32(max(0, min((self / .milliseconds(1)).rounded(.up), Double(Int32.max))))
  }
}
