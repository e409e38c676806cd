import CLibPQ
import Foundation

/// A connection string, read into libpq's keywords.
struct ConnectionOptions: Sendable {
  private(set) var values: [String: String] = [:]

  /// Reads a URI or `keyword=value` pairs, and fills in what the user left unsaid.
  init(parsing text: String) throws(PostgresError) {
    // libpq's own complaints quote the text, and so may quote the password.
    let malformed = PostgresError(
      """
      the database connection string is malformed: expected postgresql://user:password@host/name \
      (with any @ / % or space in the password percent-encoded) or keyword=value pairs
      """)
    guard !text.utf8.contains(0), let parsed = PQconninfoParse(text, nil) else { throw malformed }
    values = Self.read(parsed)
    // A password with a bare @ or / spills into these.
    guard list("port").allSatisfy({ $0.isEmpty || UInt16($0) != nil }),
      list("host").allSatisfy({ $0.hasPrefix("/") || !$0.dropFirst().contains("@") })
    else { throw malformed }

    let environment = ProcessInfo.processInfo.environment
    let defaults = [
      "target_session_attrs": environment["PGTARGETSESSIONATTRS"] ?? "read-write",
      "connect_timeout": environment["PGCONNECT_TIMEOUT"] ?? "4",
      "fallback_application_name": ProcessInfo.processInfo.processName,
      "keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "3",
    ]
    values.merge(defaults) { given, _ in given }
    values["client_encoding"] = "UTF8"
  }

  var needsWrites: Bool {
    ["read-write", "primary"].contains(values["target_session_attrs"])
  }

  /// How long one host may take to answer. Zero, which libpq reads as for ever, is a minute.
  var connectTimeout: Duration {
    .seconds(values["connect_timeout"].flatMap(Int32.init).flatMap { $0 > 0 ? $0 : nil } ?? 60)
  }

  /// The options once for each host. When it does not block, libpq never gives up on a silent host.
  var eachHost: [ConnectionOptions] {
    let count = max(1, list("host").count, list("hostaddr").count)
    return (0..<count).map { index in
      var single = self
      for key in ["host", "hostaddr", "port"] where list(key).count == count {
        single.values[key] = list(key)[index]
      }
      return single
    }
  }

  private func list(_ key: String) -> [String] {
    values[key]?.components(separatedBy: ",") ?? []
  }

  private static func read(_ options: UnsafeMutablePointer<PQconninfoOption>) -> [String: String] {
    defer { PQconninfoFree(options) }
    var values: [String: String] = [:]
    var option = options
    while let keyword = option.pointee.keyword {
      values[String(cString: keyword)] = option.pointee.val.map { String(cString: $0) }
      option += 1
    }
    return values
  }
}

extension String {
  /// The text as the value of a `keyword=value` pair.
  package var quotedForLibpq: String {
    "'\(replacingOccurrences(of: "\\", with: "\\\\").replacingOccurrences(of: "'", with: "\\'"))'"
  }
}
