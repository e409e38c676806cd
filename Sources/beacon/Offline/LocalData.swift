import Arguments
import BeaconClient
import Foundation
import LocalFiles

/// What the command keeps for one registry: its outbox and its offline copy.
struct LocalData {
  private let server: URL
  private let folder: URL

  init(for client: BeaconClient) {
    server = client.http.baseURL
    folder = UserFolder.state.appending(path: "beacon/registries")
      .appending(path: Self.folderName(for: server))
  }

  private var outboxFolder: URL { folder.appending(path: "outbox") }
  var outbox: Outbox { Outbox(folder: outboxFolder) }

  /// For a command that should learn at its start that it cannot write there.
  func makeOutbox(maxBytes: Int) throws -> Outbox {
    do {
      try FileManager.default.createDirectory(at: outboxFolder, withIntermediateDirectories: true)
    } catch {
      throw CommandFailure(
        "cannot make \(outboxFolder.path) (\(cause(of: error))): set XDG_STATE_HOME to another folder"
      )
    }
    return Outbox(folder: outboxFolder, maxBytes: maxBytes)
  }

  /// The copy, which is empty before the first sync.
  func openCopy() throws -> OfflineCopy {
    let copy = try OfflineCopy(file: folder.appending(path: "beacons.json"))
    if let damage = copy.damage { Output.error.note("Warning: \(damage)") }
    return copy
  }

  /// The copy, once it can answer for this filter. Says how old it is, and what it leaves out.
  func copy(answering filter: BeaconFilter = BeaconFilter()) async throws -> OfflineCopy {
    guard filter.status != .retired else {
      throw UsageError("the offline copy holds no retired beacons")
    }
    guard filter.isRegistered == nil else {
      throw UsageError("the offline copy does not know which beacons are registered")
    }
    let copy = try openCopy()
    guard let syncedAt = await copy.syncedAt else {
      throw CommandFailure("there is no complete offline copy of \(server): run 'beacon sync'")
    }
    let extent = await copy.extent.map { ", which covers only \($0)" } ?? ""
    Output.error.note("From the offline copy, synced \(syncedAt.asAge)\(extent).")
    return copy
  }

  /// Such as `http_127.0.0.1_5984`. No two addresses give the same name.
  private static func folderName(for url: URL) -> String {
    let plain = CharacterSet(charactersIn: "abcdefghijklmnopqrstuvwxyz0123456789.-")
    let port = url.port ?? (url.scheme == "https" ? 443 : 80)
    let parts =
      [url.scheme ?? "", url.host?.lowercased() ?? "", "\(port)"]
      + url.path.split(separator: "/").map(String.init)
    return parts.map { $0.addingPercentEncoding(withAllowedCharacters: plain) ?? "" }
      .joined(separator: "_")
  }
}

extension OfflineCopy {
  /// In words. Nil for the whole registry.
  var extent: String? { box?.description ?? venueID.map { "venue \($0.terminalSafe)" } }
}

extension Outbox.Delivery {
  var sent: Int { accepted + duplicates }
  var hasProblems: Bool { !rejected.isEmpty || !unreadable.isEmpty }

  func warnOfProblems() {
    for rejection in rejected {
      let time = rejection.sighting.observedAt.map { " at \($0.asTime)" } ?? ""
      Output.error.note(
        "Refused: the sighting of \(rejection.sighting.beacon)\(time): \(rejection.reason)")
    }
    for problem in unreadable { Output.error.note("Warning: \(problem)") }
  }
}

/// Whether to ask the registry or the offline copy.
struct SourceOptions: OptionGroup {
  @Flag("offline", "Answer from the copy that 'beacon sync' keeps, with no network.")
  var isOffline: Bool

  /// The copy, if that is what was asked for.
  func copy(of client: BeaconClient, answering filter: BeaconFilter = BeaconFilter()) async throws
    -> OfflineCopy?
  {
    isOffline ? try await LocalData(for: client).copy(answering: filter) : nil
  }
}
