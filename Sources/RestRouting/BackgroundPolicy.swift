/// What a request queue does with a request when the app leaves the foreground.
public enum BackgroundPolicy: Sendable {
  /// Nothing: the request runs for as long as the system lets the app run.
  case none
  /// The request is cancelled.
  case cancel
  /// The request goes on, and on iOS asks the system for time to finish.
  case `continue`
  /// The request waits for the foreground. If it has begun, it is stopped and sent again later,
  /// unless it is not safe to repeat: then it continues.
  case requeue
}
