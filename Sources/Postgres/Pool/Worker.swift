import Foundation

/// The life of one of a pool's threads, which owns at most one connection.
final class Worker {
  private let queue: JobQueue
  private let connector: Connector
  private let alarm = DispatchSemaphore(value: 0)
  private var connection: Connection?

  init(queue: JobQueue, connector: Connector) {
    self.queue = queue
    self.connector = connector
  }

  func run() {
    var answer: (() -> Void)?
    while true {
      // The caller is answered only now, so that its next call finds this worker free.
      let instruction = queue.instruction(alarm: alarm, isConnected: connection != nil)
      answer.take()?()
      switch instruction {
      case .stop: return disconnect()
      case .rest: alarm.wait()
      case .work: answer = work()
      }
    }
  }

  private func work() -> (() -> Void)? {
    guard let connection = liveConnection(), let job = queue.beginJob() else { return nil }
    defer { queue.endJob() }
    if job.cancellation.isSet { return { job.fail(CancellationError()) } }
    var answer: (() -> Void)?
    connection.lend(timeout: job.timeout, cancellation: job.cancellation) {
      answer = job.run(connection)
    }
    if !connection.isReusable { disconnect() }
    return answer
  }

  private func liveConnection() -> Connection? {
    if connection?.isAlive() == true { return connection }
    disconnect()
    let begun = ContinuousClock.now
    do {
      connection = try connector.connect()
      queue.countConnections(+1)
    } catch {
      queue.connectingFailed(error, begun: begun)
      // A database that is trying to start should not be flooded with attempts.
      Thread.sleep(forTimeInterval: 0.05)
    }
    return connection
  }

  private func disconnect() {
    if connection.take() != nil { queue.countConnections(-1) }
  }
}
