import CLibPQ
import Foundation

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

  init(
    _ program: URL, _ arguments: [String], as account: Account = Account(), output: Descriptor,
    directory: Descriptor? = nil
  ) throws(PostgresError) {
    // PGPORT, PGDATA, LANG and the like would make the cluster depend on who starts it.
    let environment = ProcessInfo.processInfo.environment
      .filter { ["PATH", "LD_LIBRARY_PATH"].contains($0.key) }.map { "\($0.key)=\($0.value)" }
    id = ([program.path] + arguments).withCStrings { arguments in
      environment.withCStrings { environment in
        launch_program(
          arguments, environment, output.number, (directory ?? output).number, account.user,
          account.group)
      }
    }
    guard id > 0 else { throw .system("start \(program.path)") }
  }

  /// What a program prints, such as its version.
  static func output(of program: URL, _ arguments: String...) -> String? {
    guard FileManager.default.isExecutableFile(atPath: program.path),
      let sink = tmpfile()
    else { return nil }
    defer { fclose(sink) }
    let output = Descriptor(owning: fcntl(fileno(sink), F_DUPFD_CLOEXEC, 0))
    guard let child = try? ChildProcess(program, arguments, output: output) else { return nil }
    if !child.wait(atMost: .seconds(30)) { child.stop() }
    lseek(output.number, 0, SEEK_SET)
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

  private func wait(atMost limit: Duration) -> Bool {
    let deadline = ContinuousClock.now + limit
    while !hasEnded, .now < deadline { Thread.sleep(forTimeInterval: 0.005) }
    return hasEnded
  }
}
