package import Foundation
import Postgres

/// A PostgreSQL server that lives in one directory and as long as its owner does.
///
/// It listens only on a Unix socket that other users cannot reach. It is restarted if it dies, and
/// shuts itself down if its owner is killed. When the owner is root, it runs as `postgres`.
package final class PrivateCluster: Sendable {
  /// The way in, as `keyword=value` pairs. A pair added at the end overrides an earlier one.
  package let connectionString: String
  private let stopSignal: DispatchSemaphore
  private let thread: DispatchGroup

  private init(connectionString: String, stopSignal: DispatchSemaphore, thread: DispatchGroup) {
    self.connectionString = connectionString
    self.stopSignal = stopSignal
    self.thread = thread
  }

  deinit {
    stopSignal.signal()
  }

  /// Starts the cluster in `directory`, first creating it if there is none.
  ///
  /// - Parameters:
  ///   - directory: A place for the cluster alone.
  ///   - settings: PostgreSQL settings that override `postgresql.conf`.
  package static func start(
    directory: URL, settings: [String: String] = [:]
  ) async throws -> PrivateCluster {
    let stopSignal = DispatchSemaphore(value: 0)
    let thread = DispatchGroup()
    let connectionString: String = try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        thread.enter()
        Thread.detachNewThread {
          defer { thread.leave() }
          do {
            let supervisor = try Supervisor(
              directory: directory, settings: settings, stopSignal: stopSignal)
            continuation.resume(returning: try supervisor.start())
            supervisor.keepRunning()
          } catch {
            continuation.resume(throwing: error)
          }
        }
      }
    } onCancel: {
      stopSignal.signal()
    }
    return PrivateCluster(
      connectionString: connectionString, stopSignal: stopSignal, thread: thread)
  }

  /// The connection string of the cluster in `directory`, or nil if no process is running it.
  package static func connectionString(ofRunning directory: URL) -> String? {
    ClusterDirectory.connectionString(ofRunning: directory)
  }

  package static func exists(in directory: URL) -> Bool {
    // A directory that may not be entered counts, so that opening it reports the real cause.
    access(directory.path + "/data", F_OK) == 0 || errno != ENOENT
  }

  /// Ends every session, shuts the server down cleanly and frees the directory.
  package func stop() async {
    stopSignal.signal()
    await withCheckedContinuation { continuation in
      thread.notify(queue: .global()) { continuation.resume() }
    }
  }

  /// Like ``stop()``, for where nothing can be awaited, such as an `atexit` handler.
  package func stopBlocking() {
    stopSignal.signal()
    thread.wait()
  }
}
