package import Foundation

/// A program that a test has started. Its output goes to files, so it can never block on a pipe.
package final class RunningProgram: @unchecked Sendable {
  // Unchecked because `lock` guards `exitStatus`.
  package let id: Int32
  private let files: TemporaryDirectory
  private let lock = NSLock()
  private var exitStatus: Int32?

  package struct Outcome: Sendable {
    /// The exit status, or minus the number of the signal that ended it.
    package let status: Int32
    package let output: String
    package let errors: String
  }

  /// `beacond` and `beacon` are built beside the tests, unless `BEACON_BIN` names their folder.
  package static func product(_ name: String) -> URL {
    let folder = ProcessInfo.processInfo.environment["BEACON_BIN"].map { URL(filePath: $0) }
    return (folder ?? Bundle.main.bundleURL).appending(path: name)
  }

  /// The program sees `PATH` and `environment`, and nothing of the developer's own settings.
  package init(
    _ program: URL, _ arguments: [String], environment: [String: String] = [:], input: String = ""
  ) throws {
    files = try TemporaryDirectory()
    for (name, content) in ["in": input, "out": "", "err": ""] {
      try Data(content.utf8).write(to: files[name])
    }
    let inherited = ProcessInfo.processInfo.environment.filter {
      ["PATH", "LD_LIBRARY_PATH", "BEACON_POSTGRES_BIN"].contains($0.key)
        || $0.key.hasSuffix("SAN_OPTIONS")
    }
    let variables = inherited.merging(["HOME": files.url.path]) { $1 }.merging(environment) { $1 }
    id = try spawn(
      [program.path] + arguments, environment: variables,
      streams: [files["in"], files["out"], files["err"]])
  }

  deinit {
    send(SIGKILL)
    if exitStatus == nil { waitpid(id, nil, 0) }
  }

  package var isRunning: Bool { status == nil }
  package var output: String { text("out") }
  package var errors: String { text("err") }

  package func send(_ signal: Int32) {
    if isRunning { kill(id, signal) }
  }

  @discardableResult
  package func finished() async throws -> Outcome {
    try await eventually(within: .seconds(120)) { !isRunning }
    return Outcome(status: status ?? -1, output: output, errors: errors)
  }

  private var status: Int32? {
    lock.withLock {
      var raw: Int32 = 0
      if exitStatus == nil, waitpid(id, &raw, WNOHANG) == id {
        let signal = raw & 0x7f
        exitStatus = signal == 0 ? raw >> 8 : -signal
      }
      return exitStatus
    }
  }

  private func text(_ name: String) -> String {
    String(decoding: (try? Data(contentsOf: files[name])) ?? Data(), as: UTF8.self)
  }
}
