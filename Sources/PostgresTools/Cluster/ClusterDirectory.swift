import Foundation
import Postgres

/// The files of a private cluster, which one process at a time may own.
///
/// | Name | Holds |
/// |---|---|
/// | `data` | PostgreSQL's own files and its socket; mode 0700 keeps other users out |
/// | `data.new` | The same while `initdb` runs, so that a half-made cluster is never used |
/// | `owner.lock` | The owner's lock, and the connection string once the server is ready |
/// | `postgres.log` | The server's log; the one before it is `postgres.log.old` |
final class ClusterDirectory {
  let path: String
  private let lock: Descriptor
  /// Held open when the connection string reaches the socket by way of it.
  private var shortcut: Descriptor?

  var data: String { path + "/data" }
  var staging: String { path + "/data.new" }
  private var log: String { path + "/postgres.log" }

  init(claiming url: URL) throws(PostgresError) {
    path = url.absoluteURL.path
    try? FileManager.default.createDirectory(
      at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
    guard mkdir(path, 0o700) == 0 || errno == EEXIST else { throw .system("create \(path)") }
    lock = try Descriptor(path + "/owner.lock", O_RDWR | O_CREAT | O_NOFOLLOW)
    // Someone who only looks for a running server holds the lock for an instant.
    var attempts = 0
    while flock(lock.number, LOCK_EX | LOCK_NB) != 0 {
      guard errno == EWOULDBLOCK else { throw .system("lock \(path)") }
      attempts += 1
      guard attempts < 20 else {
        throw PostgresError("the database in \(path) is in use by another running process")
      }
      Thread.sleep(forTimeInterval: 0.01)
    }
    guard ftruncate(lock.number, 0) == 0 else { throw .system("write in \(path)") }
    rename(log, log + ".old")
  }

  deinit {
    // Closing is not enough while a child between fork and exec shares the descriptor.
    flock(lock.number, LOCK_UN)
  }

  static func connectionString(ofRunning url: URL) -> String? {
    guard let lock = try? Descriptor(url.path + "/owner.lock", O_RDONLY) else { return nil }
    defer { flock(lock.number, LOCK_UN) }
    guard flock(lock.number, LOCK_SH | LOCK_NB) != 0 else { return nil }
    let text = lock.readText()
    return text.isEmpty ? nil : text
  }

  /// The version that made the cluster; nil while there is none.
  var majorVersion: Int? {
    lines(of: data + "/PG_VERSION").first.flatMap { Int($0) }
  }

  /// What the server says of itself in its PID file.
  var postmaster: (id: pid_t, isReady: Bool)? {
    let lines = lines(of: data + "/postmaster.pid")
    guard let id = lines.first.flatMap({ pid_t($0) }), id > 1 else { return nil }
    return (id, lines.last?.hasPrefix("ready") == true)
  }

  /// The line of the log that best explains a failure.
  var lastComplaint: String {
    let lines = lines(of: log)
    let complaint = lines.last { line in ["FATAL", "PANIC", "error"].contains(where: line.contains)
    }
    return "\(complaint ?? lines.last ?? "it gave no reason") (see \(log))"
      .replacingOccurrences(of: ChildProcess.handedDirectory, with: data)
  }

  func openLog() throws(PostgresError) -> Descriptor {
    try Descriptor(log, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW)
  }

  /// Who runs PostgreSQL, which refuses to be root.
  func account() throws(PostgresError) -> ChildProcess.Account {
    guard geteuid() == 0 else { return ChildProcess.Account() }
    var status = stat()
    if stat(data, &status) == 0 {
      guard status.st_uid != 0 else {
        throw PostgresError("PostgreSQL cannot use files of root: run chown -R postgres: \(data)")
      }
      return ChildProcess.Account(user: status.st_uid, group: status.st_gid)
    }
    var entry = passwd()
    var found: UnsafeMutablePointer<passwd>?
    var buffer = [CChar](repeating: 0, count: 16_384)
    getpwnam_r("postgres", &entry, &buffer, buffer.count, &found)
    guard found != nil else {
      throw PostgresError(
        "PostgreSQL cannot run as root and there is no user postgres: add one or use another user")
    }
    return ChildProcess.Account(user: entry.pw_uid, group: entry.pw_gid)
  }

  /// Makes the connection string, and leaves it where other processes find it.
  func publishConnectionString() throws(PostgresError) -> String {
    var host = data
    // A socket's path holds 107 bytes, and libpq reads a comma as the start of another host.
    if "\(host)/.s.PGSQL.5432".utf8.count > 107 || host.utf8.contains(UInt8(ascii: ",")) {
      let shortcut = try Descriptor(data, O_RDONLY | O_DIRECTORY)
      self.shortcut = shortcut
      host = "/proc/\(getpid())/fd/\(shortcut.number)"
    }
    let text = "host=\(host.quotedForLibpq) port=5432 user=postgres dbname=postgres"
    guard write(lock.number, text, text.utf8.count) > 0 else { throw .system("write in \(path)") }
    return text
  }

  /// Deals with a PID file that an earlier server left: stops that server if it is still running
  /// here, and removes the file if its number now belongs to some other process or to none.
  func clearFormerServer() {
    if let id = postmaster?.id {
      var (ours, theirs) = (stat(), stat())
      if stat("/proc/\(id)/cwd", &theirs) == 0, stat(data, &ours) == 0 {
        let isHere = (ours.st_dev, ours.st_ino) == (theirs.st_dev, theirs.st_ino)
        if isHere, isPostgres(id) {
          kill(id, SIGINT)
          return
        }
      } else if errno == EACCES, isPostgres(id) {
        return  // There is no telling from here, so PostgreSQL's own check decides.
      }
    }
    unlink(data + "/postmaster.pid")
    unlink(data + "/.s.PGSQL.5432.lock")
  }

  private func isPostgres(_ id: pid_t) -> Bool {
    lines(of: "/proc/\(id)/comm") == ["postgres"]
  }

  private func lines(of file: String) -> [String] {
    let text = (try? Descriptor(file, O_RDONLY))?.readText() ?? ""
    return text.split(separator: "\n").map(String.init)
  }
}
