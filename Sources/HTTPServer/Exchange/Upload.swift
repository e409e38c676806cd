import RestRouting

/// A request's body as it arrives, and the handler's wait for it.
struct Upload {
  struct Demand {
    let limit: Int
    /// The limit on the bytes as sent, before any gunzip.
    let wireLimit: Int
  }

  typealias Outcome = Result<([UInt8], BodyBudget.Lease), BodyError>

  private enum State {
    case arriving, complete
    case failed(BodyError)
  }

  private let budget: BodyBudget
  private var state = State.arriving
  private var declaredLength = 0
  private var bytes: [UInt8] = []
  private var lease: BodyBudget.Lease?
  private var demand: Demand?
  private var waiters: [CheckedContinuation<Outcome, Never>] = []

  init(budget: BodyBudget) {
    self.budget = budget
  }

  var count: Int { bytes.count }
  /// Whether the handler has asked for the body and can still have it.
  var isWanted: Bool { demand != nil && !hasFailed }

  var hasFailed: Bool {
    if case .failed = state { true } else { false }
  }

  mutating func expect(_ framing: Framing) {
    switch framing {
    case .length(let length): declaredLength = length
    case .chunked: break
    case .ambiguous:
      fail(.malformed("a body needs either one Content-Length or Transfer-Encoding: chunked"))
    }
  }

  mutating func want(_ demand: Demand, waiter: CheckedContinuation<Outcome, Never>) {
    self.demand = demand
    waiters.append(waiter)
    if max(declaredLength, count) > demand.wireLimit { fail(.tooLarge(limit: demand.limit)) }
    answerWaiters()
  }

  /// Keeps the piece, or throws it away if the body has been refused.
  mutating func append(_ piece: UnsafeRawBufferPointer) {
    guard !hasFailed else { return }
    if let demand, count + piece.count > demand.wireLimit {
      return fail(.tooLarge(limit: demand.limit))
    }
    guard currentLease().grow(by: piece.count) else { return fail(.overloaded) }
    bytes.append(contentsOf: piece)
  }

  mutating func complete() {
    if !hasFailed { state = .complete }
    answerWaiters()
  }

  /// Frees what has arrived. The first reason given is the one that stands.
  mutating func fail(_ error: BodyError) {
    if !hasFailed { state = .failed(error) }
    bytes = []
    lease = nil
    answerWaiters()
  }

  private mutating func currentLease() -> BodyBudget.Lease {
    let current = lease ?? budget.lease()
    lease = current
    return current
  }

  private mutating func answerWaiters() {
    guard !waiters.isEmpty else { return }
    let outcome: Outcome
    switch state {
    case .arriving: return
    case .complete: outcome = .success((bytes, currentLease()))
    case .failed(let error): outcome = .failure(error)
    }
    while let waiter = waiters.popLast() { waiter.resume(returning: outcome) }
  }
}

/// How a request's headers say that its body ends.
enum Framing: Equatable {
  case length(Int)
  case chunked
  /// A proxy and libmicrohttpd might disagree on where the next request starts.
  case ambiguous

  init(_ headers: HTTPHeaders) {
    self = .length(0)
    var seen: HTTPHeaders.Field?
    // Comparing lengths first spares nearly every header the lowercasing.
    for field in headers.fields where field.name.utf8.count == 14 || field.name.utf8.count == 17 {
      switch field.name.lowercased() {
      case "content-length": self = Int(field.value).map(Framing.length) ?? .ambiguous
      case "transfer-encoding": self = field.value.lowercased() == "chunked" ? .chunked : .ambiguous
      default: continue
      }
      if let seen, seen.value != field.value {
        self = .ambiguous
        return
      }
      seen = field
    }
  }
}
