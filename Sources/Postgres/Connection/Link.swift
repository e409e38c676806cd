import CLibPQ
import Foundation

/// A libpq handle that never blocks past a deadline. It moves statements out and results in.
final class Link {
  private let handle: OpaquePointer
  /// The longest that the server may stay silent.
  var timeout: Duration
  /// Set once the conversation cannot go on, after which the link must be dropped.
  var isBroken = false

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
    let parameters = sql.parameters
    guard parameters.count <= UInt16.max else {
      throw PostgresError("a statement can have at most 65,535 parameters")
    }
    for (index, parameter) in parameters.enumerated() {
      if let refusal = parameter.refusal { throw PostgresError("$\(index + 1): \(refusal)") }
    }
    var joined: [UInt8] = []
    joined.reserveCapacity(parameters.reduce(1) { $0 + $1.bytes.count })
    for parameter in parameters { joined += parameter.bytes }
    try send(text: name ?? sql.text) { text in
      joined.withUnsafeBytes { joined in
        var next = joined.baseAddress?.assumingMemoryBound(to: CChar.self)
        let values = parameters.map { parameter in
          defer { next = next?.advanced(by: parameter.bytes.count) }
          return parameter.isNull ? nil : next?.advanced(by: 4)
        }
        let (count, formats) = (Int32(parameters.count), parameters.map { _ in Int32(1) })
        let lengths = parameters.map { Int32($0.bytes.count - 4) }
        return name == nil
          ? PQsendQueryParams(
            handle, text, count, parameters.map(\.type.oid), values, lengths, formats, 1)
          : PQsendQueryPrepared(handle, text, count, values, lengths, formats, 1)
      }
    }
    if rowByRow { PQsetSingleRowMode(handle) }
    try flush()
  }

  /// Sends any number of statements that have no parameters.
  func send(script: String) throws(PostgresError) {
    try send(text: script) { PQsendQuery(handle, $0) }
    try flush()
  }

  /// Sends a prepared statement that has no parameters, asking for its result in binary.
  func prepare(_ sql: SQL, as name: String) throws(PostgresError) {
    let types = sql.parameters.map(\.type.oid)
    try send(text: sql.text) { PQsendPrepare(handle, name, $0, Int32(types.count), types) }
    try flush()
  }

  /// The next result, or nil when the server is ready for another statement.
  func receive() throws(PostgresError) -> Rows? {
    while PQisBusy(handle) == 1 {
      try wait(for: POLLIN)
      guard PQconsumeInput(handle) == 1 else { throw failure() }
    }
    return PQgetResult(handle).map(Rows.init)
  }

  /// Marks the link broken, and gives libpq's account of why.
  func failure() -> PostgresError {
    isBroken = true
    let account = String(cString: PQerrorMessage(handle)).prefix { $0 != "\n" }
    return .unavailable("the database cannot be reached: \(account)")
  }

  private func send(text: String, _ start: (String) -> Int32) throws(PostgresError) {
    guard !isBroken else { throw .unavailable("the connection to the database was given up") }
    guard !text.utf8.contains(0) else { throw PostgresError("the statement holds a NUL character") }
    guard transactionStatus != PQTRANS_ACTIVE else {
      throw PostgresError("the connection is still reading the rows of another statement")
    }
    guard start(text) == 1 else { throw failure() }
  }

  private func flush() throws(PostgresError) {
    while case let state = PQflush(handle), state != 0 {
      guard state == 1 else { throw failure() }
      // The server may be unable to read until what it has written is taken.
      try wait(for: POLLIN | POLLOUT)
      guard PQconsumeInput(handle) == 1 else { throw failure() }
    }
  }

  private func wait(for events: Int32) throws(PostgresError) {
    guard socket >= 0 else { throw failure() }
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
