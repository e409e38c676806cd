import Foundation

/// Opens connections, trying each host in turn, beginning with the one that answered last.
///
/// Unchecked because `lock` guards `preferredHost`.
final class Connector: @unchecked Sendable {
  private let hosts: Result<[ConnectionOptions], PostgresError>
  private let lock = NSLock()
  private var preferredHost = 0

  init(connectionString: String) {
    hosts = Result { () throws(PostgresError) in
      try ConnectionOptions(parsing: connectionString).eachHost
    }
  }

  func connect() throws(PostgresError) -> Connection {
    let hosts = try hosts.get()
    let first = lock.withLock { preferredHost }
    var failures: [String] = []
    for index in Array(hosts.indices[first...]) + hosts.indices[..<first] {
      do {
        let connection = try Connection(to: hosts[index])
        lock.withLock { preferredHost = index }
        return connection
      } catch {
        failures.append(error.message)
      }
    }
    throw .unavailable(failures.joined(separator: "; "))
  }
}
