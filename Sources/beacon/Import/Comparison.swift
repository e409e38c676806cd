import Arguments
import BeaconClient
import BeaconFiles

/// Asks a registry what the beacons of a dry run would change.
struct Comparison {
  /// Nil without a key, or once the registry has failed to answer: a dry run needs neither.
  private var connection: Connection?
  /// As the import would send it, by which the registry knows a file that it has had before.
  private let note: String
  private var check: RegistryCheck?

  init(through connection: Connection?, note: String) {
    self.note = note
    guard let connection, connection.key != nil else { return }
    (self.connection, check) = (connection, RegistryCheck(client: connection.client))
  }

  /// Prints each change. Nil if the batch was not compared.
  mutating func receipt(for batch: inout Batch, log: inout ImportLog) async throws -> Receipt? {
    guard let connection, batch.holdsBeacons else { return nil }
    let preview: RegistrationPreview?
    do {
      for warning in try await check?.reconcile(&batch) ?? [] { log.note(.warning(warning)) }
      let client = connection.client.inBatch(EditBatch.newID(), note: note)
      preview = try await BatchSender(client: client).preview(batch)
    } catch {
      self.connection = nil
      log.note(.warning("not compared with the registry: \(connection.explaining(error))"))
      return nil
    }
    log.end()
    for change in preview?.changes ?? [] where batch.items.indices.contains(change.index) {
      try Output.standard.print("\(log.unit) \(batch.items[change.index].line): \(change.asText)")
    }
    return preview?.receipt
  }
}
