/// A task's wait for input on a socket that is not a client's.
struct Watch {
  let socket: Int32
  let deadline: ContinuousClock.Instant
  /// Told whether there is input.
  let waiter: CheckedContinuation<Bool, Never>
}
