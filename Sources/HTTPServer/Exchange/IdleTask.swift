/// A task that has answered a request, and waits for the next on the same connection. Waking it
/// costs less than starting another.
struct IdleTask {
  typealias Work = (exchange: Exchange, request: Request)

  let task: Task<Void, Never>
  /// Given nil, the task ends.
  let waiter: UnsafeContinuation<Work?, Never>
}
