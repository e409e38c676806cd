package import Foundation

/// How a local command finds the admin key that a local server saved.
///
/// A server leaves a record of its address and holds a lock on it for as long as it lives. The key
/// is given out only for that address and only under that lock, so it never reaches a remote host,
/// or another program that has taken over the port.
package enum RunningServer {
  /// Keeps a server's record valid until it is withdrawn or released, or the process ends.
  package final class Announcement: Sendable {
    private let file: URL
    /// Holds the lock.
    private let draft: DraftFile

    fileprivate init(file: URL, draft: DraftFile) {
      self.file = file
      self.draft = draft
    }

    /// Call this before the server stops listening.
    package func withdraw() {
      unlink(file.path)
    }

    deinit {
      withdraw()
    }
  }

  private struct Record: Codable {
    /// A home directory may be shared with other machines or containers.
    var machine: String
    var host: String
    var port: Int
    var isTLS: Bool
    var keyFile: String
  }

  /// Where the records are kept: below `$XDG_STATE_HOME`, or else `~/.local/state`.
  package static func directory(
    environment: [String: String] = ProcessInfo.processInfo.environment
  ) -> URL {
    UserFolder.state.appending(path: "beacon/servers", environment: environment)
  }

  /// Records a server that is already listening. Keep the result for as long as it does.
  package static func announce(
    host: String, port: Int, isTLS: Bool, keyFile: URL, in directory: URL = directory()
  ) throws -> Announcement {
    try? FileManager.default.createDirectory(
      at: directory, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
    guard chmod(directory.path, 0o700) == 0 else { throw WriteFailure(directory.path) }
    for file in records(in: directory) where liveRecord(at: file) == nil { unlink(file.path) }

    let record = Record(
      machine: machine, host: host, port: port, isTLS: isTLS, keyFile: keyFile.absoluteURL.path)
    let bytes = Array(try JSONEncoder().encode(record))
    // It gets its final name only once locked and written, so that nobody takes it for stale.
    let file = directory.appending(path: "\(UUID()).json")
    let draft = try DraftFile(for: file.path)
    guard flock(draft.descriptor, LOCK_EX | LOCK_NB) == 0,
      write(draft.descriptor, bytes, bytes.count) == bytes.count
    else { throw WriteFailure(file.path) }
    try draft.publish()
    return Announcement(file: file, draft: draft)
  }

  /// The saved key of the live local server that `url` leads to, if there is one.
  package static func savedKey(for url: URL, in directory: URL = directory()) -> String? {
    guard let scheme = url.scheme?.lowercased(), ["http", "https"].contains(scheme),
      let host = url.host
    else { return nil }
    let isTLS = scheme == "https"
    let port = url.port ?? (isTLS ? 443 : 80)
    let server = servers(in: directory).first {
      $0.port == port && $0.isTLS == isTLS
        && Address.connecting(to: host, reachesOnly: $0.host, port: port)
    }
    guard let server, let text = try? String(contentsOfFile: server.keyFile, encoding: .utf8)
    else { return nil }
    let key = text.trimmingCharacters(in: .whitespacesAndNewlines)
    return key.isEmpty ? nil : key
  }

  /// The ports on which this user's servers listen on this machine.
  package static func ports(in directory: URL = directory()) -> [Int] {
    servers(in: directory).map(\.port)
  }

  private static func servers(in directory: URL) -> [Record] {
    records(in: directory).compactMap(liveRecord).filter { $0.machine == machine }
  }

  private static var machine: String {
    var name = [UInt8](repeating: 0, count: 256)
    gethostname(&name, name.count - 1)
    return String(decoding: name.prefix { $0 != 0 }, as: UTF8.self)
  }

  private static func records(in directory: URL) -> [URL] {
    let names = (try? FileManager.default.contentsOfDirectory(atPath: directory.path)) ?? []
    return names.filter { $0.hasSuffix(".json") }.map { directory.appending(path: $0) }
  }

  /// The record, if it is this user's and its server still holds the lock.
  private static func liveRecord(at file: URL) -> Record? {
    let descriptor = open(file.path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW)
    guard descriptor >= 0 else { return nil }
    let handle = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
    var status = stat()
    guard fstat(descriptor, &status) == 0, status.st_uid == geteuid(),
      flock(descriptor, LOCK_SH | LOCK_NB) != 0, errno == EWOULDBLOCK,
      let data = try? handle.readToEnd()
    else { return nil }
    return try? JSONDecoder().decode(Record.self, from: data)
  }
}
