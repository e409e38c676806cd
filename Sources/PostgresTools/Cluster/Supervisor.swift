import Foundation
import Postgres

/// Creates, starts, restarts and stops a private cluster's server, all on one thread.
final class Supervisor {
  private let directory: ClusterDirectory
  private let settings: [String: String]
  private let stopSignal: DispatchSemaphore
  private let postgres: URL
  private let account: ChildProcess.Account
  private var child: ChildProcess?

  private static let fixedSettings = [
    "listen_addresses": "", "port": "5432",
    "unix_socket_directories": ChildProcess.handedDirectory, "unix_socket_permissions": "0700",
    // The log is not rotated while the server runs, and must not hold anyone's data.
    "log_checkpoints": "off", "log_error_verbosity": "terse", "log_min_error_statement": "panic",
  ]

  init(directory url: URL, settings: [String: String], stopSignal: DispatchSemaphore) throws {
    directory = try ClusterDirectory(claiming: url)
    self.settings = settings.merging(Self.fixedSettings) { _, fixed in fixed }
    self.stopSignal = stopSignal
    postgres = try PostgresPrograms.find("postgres", majorVersion: directory.majorVersion)
    account = try directory.account()
  }

  deinit {
    child?.stop()
  }

  /// Returns the connection string once the server accepts connections.
  func start() throws -> String {
    if !FileManager.default.fileExists(atPath: directory.data) { try createCluster() }
    try startServer()
    return try directory.publishConnectionString()
  }

  /// Restarts the server whenever it ends, until told to stop.
  func keepRunning() {
    while (try? pause(milliseconds: 500)) != nil {
      // A start that fails has written its reason to the log, and is tried again.
      if child?.hasEnded != false { try? startServer() }
    }
  }

  private func createCluster() throws {
    let staging = directory.staging
    if FileManager.default.fileExists(atPath: staging) {
      _ = try openWhenUnused(staging)
      try FileManager.default.removeItem(atPath: staging)
    }
    guard mkdir(staging, 0o700) == 0, lchown(staging, account.user, account.group) == 0 else {
      throw PostgresError.system("create \(staging)")
    }
    let initdb = try launch(
      postgres.resolvingSymlinksInPath().deletingLastPathComponent().appending(path: "initdb"),
      ["--username=postgres", "--encoding=UTF8", "--locale=C", "--auth-local=trust"]
        + ["--auth-host=reject"] + (settings["fsync"] == "off" ? ["--no-sync"] : []),
      in: staging)
    try wait(for: "initdb to finish") { initdb.hasEnded }
    guard initdb.hasSucceeded else {
      throw PostgresError("the database could not be created: \(directory.lastComplaint)")
    }
    let parent = try Descriptor(directory.path, O_RDONLY | O_DIRECTORY)
    guard rename(staging, directory.data) == 0, fsync(parent.number) == 0 else {
      throw PostgresError.system("create \(directory.data)")
    }
  }

  private func startServer() throws {
    directory.clearFormerServer()
    let arguments = settings.flatMap { ["-c", "\($0.key)=\($0.value)"] }
    let server = try launch(postgres, arguments, in: directory.data)
    // Recovery after a crash can be slow.
    try wait(for: "PostgreSQL to start", atMost: .seconds(1_800)) {
      server.hasEnded || directory.postmaster.map { $0 == (server.id, true) } == true
    }
    guard !server.hasEnded else {
      throw PostgresError("PostgreSQL did not start: \(directory.lastComplaint)")
    }
  }

  private func launch(_ program: URL, _ arguments: [String], in path: String) throws -> ChildProcess
  {
    let launched = try ChildProcess(
      program, ["-D", ChildProcess.handedDirectory] + arguments, as: account,
      output: directory.openLog(), directory: openWhenUnused(path))
    child = launched
    return launched
  }

  /// Opens and locks a directory to hand to a child. Every process that descends from the child
  /// shares the lock, so it is free again only when the last of them has gone.
  private func openWhenUnused(_ path: String) throws -> Descriptor {
    let handle = try Descriptor(path, O_RDONLY | O_DIRECTORY)
    try wait(for: "an earlier PostgreSQL to leave \(path)") {
      flock(handle.number, LOCK_EX | LOCK_NB) == 0
    }
    return handle
  }

  private func wait(
    for event: String, atMost limit: Duration = .seconds(120), until isDone: () -> Bool
  ) throws {
    let deadline = ContinuousClock.now + limit
    while !isDone() {
      guard .now < deadline else { throw PostgresError("waited \(limit) for \(event)") }
      try pause(milliseconds: 10)
    }
  }

  private func pause(milliseconds: Int) throws(CancellationError) {
    guard stopSignal.wait(timeout: .now() + .milliseconds(milliseconds)) == .success else { return }
    stopSignal.signal()  // Stopping is for good: every later pause must see it too.
    throw CancellationError()
  }
}
