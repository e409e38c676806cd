/// Runs a task on the thread that starts or resumes it.
///
/// For a task that only passes messages between other threads, waking one of its own would cost
/// more than its work does.
final class CallingThread: TaskExecutor {
  static let executor = CallingThread()

  func enqueue(_ job: consuming ExecutorJob) {
    job.runSynchronously(on: asUnownedTaskExecutor())
  }
}
