package import Foundation
import TestSupport

/// A program that a test has started. Its output goes to files, so it can never block on a pipe.
package final class RunningProgram: @unchecked Sendable {
  // Unchecked because `process` is only read after it has been started.
  private let process = Process()
  private let files: TemporaryDirectory

  package struct Outcome: Sendable {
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
    process.executableURL = program
    process.arguments = arguments
    process.environment = inherited.merging(["HOME": files.url.path]) { $1 }
      .merging(environment) { $1 }
    process.standardInput = try FileHandle(forReadingFrom: files["in"])
    process.standardOutput = try FileHandle(forWritingTo: files["out"])
    process.standardError = try FileHandle(forWritingTo: files["err"])
    try process.run()
  }

  deinit {
    send(SIGKILL)
  }

  package var id: Int32 { process.processIdentifier }
  package var isRunning: Bool { process.isRunning }
  package var output: String { text("out") }
  package var errors: String { text("err") }

  package func send(_ signal: Int32) {
    if process.isRunning { kill(id, signal) }
  }

  @discardableResult
  package func finished() async throws -> Outcome {
    try await eventually(within: .seconds(120)) { !isRunning }
    return Outcome(status: process.terminationStatus, output: output, errors: errors)
  }

  private func text(_ name: String) -> String {
    String(decoding: (try? Data(contentsOf: files[name])) ?? Data(), as: UTF8.self)
  }
}
