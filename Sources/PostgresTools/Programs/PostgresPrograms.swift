package import Foundation
package import Postgres

/// Finds PostgreSQL's programs, which Debian keeps off the PATH.
package enum PostgresPrograms {
  /// The variable that names the one directory to look in.
  package static let overrideVariable = "BEACON_POSTGRES_BIN"

  /// Finds a program such as `initdb` or `pg_dump`: of that major version if one is given, and
  /// otherwise the newest that the system packages. It blocks while it asks for versions.
  package static func find(
    _ name: String, majorVersion: Int? = nil,
    environment: [String: String] = ProcessInfo.processInfo.environment
  ) throws(PostgresError) -> URL {
    let override = environment[overrideVariable].flatMap { $0.isEmpty ? nil : $0 }
    var otherVersions: Set<Int> = []
    for directory in override.map({ [$0] }) ?? usualDirectories(path: environment["PATH"] ?? "") {
      let program = URL(fileURLWithPath: directory).appending(path: name)
      guard let version = self.majorVersion(of: program) else { continue }
      if version == majorVersion ?? version { return program }
      otherVersions.insert(version)
    }
    let wanted = majorVersion.map { "PostgreSQL \($0)" } ?? "PostgreSQL"
    let place = override.map { " in \($0)" } ?? ""
    let others = otherVersions.sorted().map(String.init).joined(separator: ", ")
    throw PostgresError(
      """
      \(name) of \(wanted) was not found\(place)\(others.isEmpty ? "" : " (only of \(others))"): \
      install it (apt install postgresql\(majorVersion.map { "-\($0)" } ?? "")) \
      or set \(overrideVariable) to its directory
      """)
  }

  /// Finds a program of that major version, or else of the newest if that is later.
  static func find(_ name: String, nearestFrom version: Int) throws(PostgresError) -> URL {
    do {
      return try find(name, majorVersion: version)
    } catch {
      guard let newest = try? find(name), majorVersion(of: newest) ?? 0 > version else {
        throw error
      }
      return newest
    }
  }

  /// Reads the 15 of `postgres (PostgreSQL) 15.4`.
  private static func majorVersion(of program: URL) -> Int? {
    let words = ChildProcess.output(of: program, "--version")?.split(separator: " ") ?? []
    return words.dropFirst(2).first.flatMap { Int($0.prefix(while: \.isNumber)) }
  }

  private static func usualDirectories(path: String) -> [String] {
    let debian = "/usr/lib/postgresql"
    let versions = (try? FileManager.default.contentsOfDirectory(atPath: debian)) ?? []
    let searched = path.split(separator: ":").map(String.init)
    let configured = searched.lazy.compactMap {
      ChildProcess.output(of: URL(fileURLWithPath: $0).appending(path: "pg_config"), "--bindir")
    }
    return versions.compactMap { Int($0) }.sorted(by: >).map { "\(debian)/\($0)/bin" }
      + configured.prefix(1) + searched
  }
}
