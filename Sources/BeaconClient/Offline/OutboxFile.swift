import Foundation

/// What one of an outbox's files holds. Each line is one call's sightings, with its own version.
struct OutboxFile {
  private struct Line: Codable {
    var version = currentVersion
    let sightings: [Sighting]
  }

  static let newline = Data([0x0A])
  private static let currentVersion = 1

  private let file: DurableFile
  private(set) var sightings: [Sighting] = []
  private var unreadLines: [Data] = []
  private var laterVersion: Int?
  private var firstDamage: String?

  static func line(for sightings: [Sighting]) throws -> Data {
    try Mapper().encode(Line(sightings: sightings)) + newline
  }

  /// A file that another flush has removed is empty.
  init(_ url: URL) throws {
    file = DurableFile(url)
    let mapper = Mapper()
    for (index, bytes) in Array(try file.read() ?? Data()).split(separator: 0x0A).enumerated() {
      let line = Data(bytes)
      do {
        let version = try mapper.decode(Int.self, from: line, at: "version")
        if version <= Self.currentVersion {
          sightings += try mapper.decode(Line.self, from: line).sightings
          continue
        }
        laterVersion = version
      } catch {
        firstDamage = firstDamage ?? "line \(index + 1): \(error)"
      }
      unreadLines.append(line)
    }
  }

  /// Removes the sightings that were read, and says what became of any other lines.
  func discardSent() throws -> StorageError? {
    guard FileManager.default.fileExists(atPath: file.url.path) else { return nil }
    if let laterVersion {
      if !sightings.isEmpty { try file.write(Data(unreadLines.flatMap { $0 + Self.newline })) }
      return StorageError(
        file: file.url, reason: "format \(laterVersion) needs a later version; it still waits")
    }
    if let firstDamage {
      return StorageError(file: try file.setAside(), reason: "set aside as damaged: \(firstDamage)")
    }
    try FileManager.default.removeItem(at: file.url)
    return nil
  }
}
