import Dispatch

/// Ends a wait at its deadline.
///
/// Most waits end sooner, and a cancelled `Task.sleep` holds on to a kilobyte until its time has
/// come. A cancelled alarm is freed at once.
struct Alarm {
  private let timer = DispatchSource.makeTimerSource()

  init(at deadline: ContinuousClock.Instant, ring: @escaping @Sendable () -> Void) {
    timer.setEventHandler(handler: ring)
    timer.schedule(deadline: .now() + (deadline - .now) / .seconds(1))
    timer.activate()
  }

  func cancel() { timer.cancel() }
}
