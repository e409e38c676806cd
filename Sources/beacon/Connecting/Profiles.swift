import Arguments
import BeaconClient
import Foundation
import LocalFiles

/// The named servers of this user, in a file that only they can read.
struct Profiles {
  struct Profile: Codable {
    let name: String
    let url: String
    let key: String?
  }

  private struct Contents: Codable {
    static let currentVersion = 1

    var version = currentVersion
    let profiles: [Profile]
  }

  private let file = DurableFile(UserFolder.configuration.appending(path: "beacon/profiles.json"))
  private(set) var all: [Profile] = []

  init() throws {
    guard let data = try file.read() else { return }
    do {
      let version = try Mapper().decode(Int.self, from: data, at: "version")
      guard version <= Contents.currentVersion else {
        throw StorageError(file: file.url, reason: "format \(version) needs a later version")
      }
      all = try Mapper().decode(Contents.self, from: data).profiles
    } catch let error as MappingError {
      throw StorageError(file: file.url, reason: "\(error); repair the file or remove it")
    }
  }

  func named(_ name: String) throws(UsageError) -> Profile {
    if let profile = all.first(where: { $0.name == name }) { return profile }
    let others = all.isEmpty ? "none" : all.map(\.name).joined(separator: ", ")
    throw UsageError("no profile is named '\(name)'; 'beacon profiles save' has saved \(others)")
  }

  /// Saves a profile under a name, or removes the name for nil.
  mutating func set(_ name: String, to profile: Profile?) throws {
    all.removeAll { $0.name == name }
    if let profile { all.append(profile) }
    all.sort { $0.name < $1.name }
    try file.write(Mapper().encode(Contents(profiles: all)))
  }
}
