import CLinux
import Foundation
import Postgres

/// A PostgreSQL program that this process started. It is told to stop if the starting thread ends.
final class ChildProcess {
  struct Account {
    var user = geteuid()
    var group = getegid()
  }

  /// How a child names the directory that it was handed. This path needs no right to the
  /// directories above, so it reaches below /root too, and it is short enough for a socket.
  static let handedDirectory = "/proc/self/fd/3"

  let id: pid_t
  private var status: Int32?

  /// PGPORT, PGDATA, LANG and the like would make a cluster depend on who starts it.
  private static let bareEnvironment = ProcessInfo.processInfo.environment
    .filter { ["PATH", "LD_LIBRARY_PATH"].contains($0.key) }

  /// - Parameter workingDirectory: Nil for this process's own. The server cannot start in one that
  ///   its user may not enter, as after `sudo -u`.
  init(
    _ program: URL, _ arguments: [String], as account: Account = Account(),
    environment: [String: String] = bareEnvironment, input: Descriptor? = nil, output: Descriptor,
    errors: Descriptor? = nil, directory: Descriptor? = nil, workingDirectory: String? = "/"
  ) throws(PostgresError) {
    let nothing = try Descriptor("/dev/null", O_RDONLY)
    let descriptors = [input ?? nothing, output, errors ?? output, directory ?? nothing]
    defer { withExtendedLifetime(descriptors) {} }
    id = ([program.path] + arguments).withCStrings { arguments in
      environment.map { "\($0.key)=\($0.value)" }.withCStrings { environment in
        launch_program(
          arguments, environment, descriptors.map(\.number), workingDirectory, account.user,
          account.group)
      }
    }
    guard id > 0 else { throw .system("start \(program.path)") }
  }

  /// What a program prints, such as its version.
  static func output(of program: URL, _ arguments: String...) -> String? {
    guard FileManager.default.isExecutableFile(atPath: program.path),
      let output = try? Descriptor.temporary(),
      let child = try? ChildProcess(program, arguments, output: output)
    else { return nil }
    if !child.wait(atMost: .seconds(30)) { child.stop() }
    output.rewind()
    guard child.hasSucceeded else { return nil }
    return output.readText().trimmingCharacters(in: .whitespacesAndNewlines)
  }

  var hasEnded: Bool {
    var reported: Int32 = 0
    if status == nil, waitpid(id, &reported, WNOHANG) != 0 { status = reported }
    return status != nil
  }

  var hasSucceeded: Bool { hasEnded && status == 0 }

  /// Asks for PostgreSQL's fast shutdown, then for its immediate one, and then insists.
  func stop() {
    for (signal, seconds) in [(SIGINT, 60), (SIGQUIT, 10), (SIGKILL, 10)] where !hasEnded {
      kill(id, signal)
      _ = wait(atMost: .seconds(seconds))
    }
  }

  func wait(atMost limit: Duration) -> Bool {
    let deadline = ContinuousClock.now + limit
    while !hasEnded, .now < deadline { Thread.sleep(forTimeInterval: 0.005) }
    return hasEnded
  }
}
