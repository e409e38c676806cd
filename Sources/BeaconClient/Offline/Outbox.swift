public import Foundation

/// Sightings that wait on disk until a registry has them.
///
/// A sighting leaves the outbox only after the registry has answered for it, and the registry knows
/// a repeat by its content. So whenever the process dies, none is lost and none counts twice.
/// Several outboxes, also in different processes, may share a folder.
public actor Outbox {
  /// What one flush achieved.
  public struct Delivery: Sendable {
    /// Sightings that were new to the registry.
    public internal(set) var accepted = 0
    /// Sightings that it had already, as after a flush that was cut short.
    public internal(set) var duplicates = 0
    /// Sightings that it refused. They have left the outbox.
    public internal(set) var rejected: [Rejection] = []
    /// Files that could not be read whole. What could be read was sent, and the rest is kept.
    public internal(set) var unreadable: [StorageError] = []
    /// Why the flush stopped early, such as no network or a wrong key. The rest still waits.
    public internal(set) var failure: (any Error)?
  }

  /// A sighting that can never be stored.
  public struct Rejection: Hashable, Sendable {
    /// The sighting.
    public let sighting: Sighting
    /// What is wrong with it.
    public let reason: String
  }

  private let folder: OutboxFolder

  /// Opens the outbox in a folder, which is made when it is first needed.
  ///
  /// Once about `maxBytes` wait there, `record` throws. A sighting takes about 200.
  public init(folder: URL, maxBytes: Int = 256 << 20) {
    self.folder = OutboxFolder(url: folder, maxBytes: maxBytes)
  }

  /// Keeps sightings for a later flush. They are on disk when this returns.
  ///
  /// One without a time is given the present time. Returns those that no registry would take,
  /// such as a fix at 0,0, and keeps all the others.
  @discardableResult
  public func record(_ sightings: [Sighting]) throws -> [Rejection] {
    let screened = ScreenedSightings(sightings)
    if !screened.valid.isEmpty { try folder.append(OutboxFile.line(for: screened.valid)) }
    return screened.refused.map { Rejection(sighting: sightings[$0.index], reason: $0.reason) }
  }

  /// How many sightings wait. It reads them all.
  public func count() throws -> Int {
    try folder.allFiles().reduce(0) { try $0 + OutboxFile($1).sightings.count }
  }

  /// Sends what waits, oldest first.
  ///
  /// Being offline is normal for an outbox, so a failure is part of the result and is not thrown.
  public func flush(to client: BeaconClient) async -> Delivery {
    var delivery = Delivery()
    do {
      let backlog = try folder.sealedFiles()
      for file in backlog { try await send(file, to: client, adding: &delivery) }
      // Sealing last means that attempts during a long outage do not pile up small files.
      if let file = try folder.seal() { try await send(file, to: client, adding: &delivery) }
    } catch {
      delivery.failure = error
    }
    return delivery
  }

  /// Flushes now and after every `interval`, until the task is cancelled.
  public func keepFlushing(
    to client: BeaconClient, every interval: Duration = .seconds(30),
    report: @Sendable (Delivery) async -> Void
  ) async {
    repeat {
      await report(flush(to: client))
    } while (try? await Task.sleep(for: interval)) != nil
  }

  private func send(_ url: URL, to client: BeaconClient, adding delivery: inout Delivery)
    async throws
  {
    let file = try OutboxFile(url)
    let receipt = try await client.report(file.sightings)
    delivery.accepted += receipt.accepted
    delivery.duplicates += receipt.duplicates
    delivery.rejected += receipt.rejected.map {
      Rejection(sighting: file.sightings[$0.index], reason: $0.reason)
    }
    if let problem = try folder.locked(file.discardSent) { delivery.unreadable.append(problem) }
  }
}
