import Foundation
import Postgres

/// A run of `pg_dump`, `pg_restore` or `psql`, which is stopped if it is let go unfinished.
final class ClientProgram {
  private let name: String
  private let child: ChildProcess
  private let errors: Descriptor

  init(
    _ program: URL, _ arguments: [String], connectingLike connection: Connection? = nil,
    input: Descriptor? = nil, output: Descriptor
  ) throws(PostgresError) {
    var arguments = arguments
    var environment = ProcessInfo.processInfo.environment
    if var options = connection?.keywords {
      // Other users can read a command line, but not an environment.
      if let password = options.removeValue(forKey: "password") {
        environment["PGPASSWORD"] = password
      }
      let pairs = options.map { "\($0.key)=\($0.value.quotedForLibpq)" }
      arguments += ["--no-password", "--dbname", pairs.joined(separator: " ")]
    }
    name = program.lastPathComponent
    errors = try .temporary()
    // A connection string may name its certificates by relative paths.
    child = try ChildProcess(
      program, arguments, environment: environment, input: input, output: output, errors: errors,
      workingDirectory: nil)
  }

  deinit {
    child.stop()
  }

  /// Waits for the end, and throws the program's complaint if it failed.
  func finish(isCancelled: () -> Bool = { false }) throws {
    while !child.wait(atMost: .milliseconds(50)) {
      if isCancelled() { throw CancellationError() }
    }
    guard !child.hasSucceeded else { return }
    errors.rewind()
    let text = errors.readText()
    if let refusal = text.firstMatch(of: /ERROR: +(.*)/) { throw PostgresError(String(refusal.1)) }
    let cause = text.matches(of: /error: (.*)/).last?.1 ?? text.prefix { $0 != "\n" }
    let advice = cause.hasPrefix("unsupported version") ? "; install a newer PostgreSQL client" : ""
    throw PostgresError("\(name) failed: \(cause.isEmpty ? "it gave no reason" : cause)\(advice)")
  }
}
