import Arguments
import BeaconClient

struct SyncCommand: ServerCommand {
  private struct Summary: Encodable {
    let sent: Int, refused: Int, waiting: Int
    let beacons: Int, changed: Int, removed: Int
  }

  static let name = "sync"
  static let summary = "Send the queued sightings, and bring the offline copy up to date."
  static let details = """
    The copy answers 'query', 'near', 'show', 'locate' and 'regions' with --offline. It covers the \
    whole registry, or the box or venue that was last given. Each registry has its own queue and \
    copy, below ~/.local/state/beacon or $XDG_STATE_HOME/beacon.
    """
  static let examples = [
    "beacon sync", "beacon sync --venue museum", "beacon sync --bbox 11.54,48.12,11.56,48.14",
  ]

  @Option("bbox", "From now on, copy only this box.", value: "W,S,E,N") var box: BoundingBox?
  @Option("venue", "From now on, copy only this venue.") var venue: String?
  @Flag("all", "From now on, copy everything.") var isCopyingAll: Bool
  @Flag("send-only", "Send the queue, and leave the copy alone.") var isOnlySending: Bool
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard [box != nil, venue != nil, isCopyingAll, isOnlySending].count(where: \.self) <= 1 else {
      throw UsageError("give only one of --bbox, --venue, --all and --send-only")
    }
    let local = LocalData(for: client)
    let delivery = await local.outbox.flush(to: client)
    delivery.warnOfProblems()
    if delivery.sent > 0 || isOnlySending && delivery.failure == nil, output.format == .table {
      try Output.standard.print("Sent \(delivery.sent.counting("queued sighting")).")
    }
    // A key that may not send can still read.
    if let failure = delivery.failure, isOnlySending || failure is ClientError { throw failure }

    let copy = try local.openCopy()
    let update = isOnlySending ? nil : try await sync(copy, with: client)
    let extent = await copy.extent
    if update?.wasReset == true {
      Output.error.note("The registry was restored or replaced, so it was copied anew.")
    }
    let summary = try await Summary(
      sent: delivery.sent, refused: delivery.rejected.count, waiting: local.outbox.count(),
      beacons: copy.count, changed: update?.changed ?? 0, removed: update?.removed ?? 0)
    try output.print(summary) {
      guard update != nil else { return }
      let place = extent.map { " in \($0)" } ?? ""
      try Output.standard.print(
        "The offline copy holds \(summary.beacons.counting("beacon"))\(place): "
          + "\(summary.changed) new or changed, \(summary.removed) removed.")
    }
    if let failure = delivery.failure {
      Output.error.note("Still queued: \(summary.waiting.counting("sighting")).")
      throw failure
    }
    if delivery.hasProblems { throw ExitStatus.partlyRefused }
  }

  private func sync(_ copy: OfflineCopy, with client: BeaconClient) async throws
    -> OfflineCopy.Update
  {
    let isAsBefore = box == nil && venue == nil && !isCopyingAll
    if let venue = await isAsBefore ? copy.venueID : venue {
      return try await copy.sync(with: client, venue: venue)
    }
    return try await copy.sync(with: client, box: isAsBefore ? copy.box : box)
  }
}
