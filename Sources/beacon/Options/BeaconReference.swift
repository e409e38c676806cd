import Arguments
import BeaconClient
import Foundation

/// A known beacon as people refer to it: by its id, by `major:minor`, or by its whole name.
struct BeaconReference: ArgumentValue {
  static let help =
    "The beacon: uuid:major:minor, or else major:minor or its name. A retired beacon gives way to another."

  private let text: String
  private let id: BeaconID?

  init(argument: String) throws {
    text = argument.trimmed
    guard !text.isEmpty else { throw UsageError("expected a beacon's id or name") }
    // A slip in an id deserves a better answer than that no beacon has that name.
    let looksLikeID = text.contains(":") && text.prefix(8).count(where: \.isHexDigit) == 8
    id = looksLikeID ? try BeaconID(parsing: text) : nil
  }

  /// A device that was replaced keeps its name, which then means its successor, unless `strictly`.
  func id(asking client: BeaconClient, strictly: Bool = false) async throws -> BeaconID {
    if let id { return id }
    return try await only(strictly: strictly) {
      var retired = $0
      retired.status = .retired
      return try await client.beacons($0).all() + client.beacons(retired).all()
    }
  }

  func id(in copy: OfflineCopy) async throws -> BeaconID {
    if let id { return id }
    return try await only { await copy.beacons($0) }
  }

  private func only(strictly: Bool = false, among matching: (BeaconFilter) async throws -> [Beacon])
    async throws
    -> BeaconID
  {
    let similar = try await matching(BeaconFilter(name: text))
    var found = similar.filter { $0.name.lowercased() == text.lowercased() }
    let numbers = text.split(separator: ":", omittingEmptySubsequences: false).map { UInt16($0) }
    if numbers.count == 2, let major = numbers[0], let minor = numbers[1] {
      found += try await matching(BeaconFilter(major: major, minor: minor))
    }
    if !strictly, found.contains(where: { $0.status != .retired }) {
      found.removeAll { $0.status == .retired }
    }
    let ids = Set(found.map(\.id)).sorted()
    guard let first = ids.first else {
      throw UsageError(
        "'\(text)' is not an id (uuid:major:minor), and no beacon goes by it; "
          + Self.advice(given: similar))
    }
    guard ids.count == 1 else {
      let examples = ids.prefix(3).map(\.description).joined(separator: ", ")
      throw UsageError(
        "\(ids.count) beacons go by '\(text)', so give an id: \(examples)"
          + (ids.count > 3 ? ", ..." : ""))
    }
    return first
  }

  private static func advice(given similar: [Beacon]) -> String {
    let names = Set(similar.compactMap(\.ownName)).sorted()
    guard (1...3).contains(names.count) else {
      return "'beacon query --name TEXT' finds a part of a name"
    }
    return "did you mean \(names.map { "'\($0)'" }.joined(separator: " or "))?"
  }
}
