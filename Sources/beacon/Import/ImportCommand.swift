import Arguments
import BeaconClient
import BeaconFiles
import Foundation

struct ImportCommand: Command {
  static let name = "import"
  static let summary = "Load beacons, sightings or CouchDB documents from a file or a database."
  static let details = """
    Reads CSV, .xlsx, .ods, JSON, GeoJSON, geosubmit, gateways' lines, property lists, \
    OpenStreetMap and CouchDB dumps, and tells them apart by content. Each refused row is named by \
    its line. Importing a file a second time changes nothing.

    An import of beacons or documents is one batch, which 'beacon undo' takes back. A row of a CSV \
    export is refused if it would revert what has been edited since. Given a key, --dry-run also \
    lists what would change in the registry's beacons.
    """
  static let examples = [
    "beacon import fleet.csv --dry-run",
    "beacon import survey.csv --column latitude=Northing --column longitude=Easting",
    "mosquitto_sub -v -t 'home/hall/#' | beacon import - --lat 45.25 --lon 21.01",
    "beacon import http://USER:PASSWORD@couch.example.org:5984/places",
  ]

  @Argument("FILE-or-URL", "A file, - for standard input, or a CouchDB database.")
  var origin: String
  var reading = ImportOptions()
  @Flag("dry-run", "Change nothing; show how it is read. With --format json, print every item.")
  var isDryRun: Bool
  @Flag("overwrite", "Also take exported rows whose beacons have been edited since.")
  var isOverwriting: Bool
  @Option("batch", "The id by which to undo it; without it, a new one.", value: "ID")
  var chosenBatch: String?
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run() async throws {
    var options = try reading.checked()
    let connection = isDryRun ? nil : try server.connection()
    // Even a dry run needs a plan's corners.
    if let client = try (connection ?? (options.isInPixels ? server.connection() : nil))?.client {
      options.venues = { try waitingOnReadersThread { try await client.venues() } }
    }
    let database = try CouchDBSource(origin)
    let source: FileReader.Source =
      database.map { .chunks($0.nextChunk) }
      ?? (origin == "-" ? .descriptor(STDIN_FILENO) : .path(origin))
    var log = ImportLog(
      origin: database?.name ?? (origin == "-" ? "standard input" : origin),
      unit: database == nil ? "line" : "document")
    let batchID = try EditBatch.checked(id: chosenBatch ?? EditBatch.newID())
    let note = "import \(log.origin.split(separator: "/").last ?? "")"
    func sender(_ client: BeaconClient) -> BatchSender {
      BatchSender(client: client.inBatch(batchID, note: note))
    }
    var sending = connection.map { sender($0.client) }
    var comparison = Comparison(
      through: isDryRun && output.format == .table ? try server.connection() : nil, note: note)
    var check = connection.map { RegistryCheck(client: $0.client) }
    do {
      for try await var batch in Batches(FileReader(source, options: options)) {
        defer { batch.release() }
        for event in batch.events { try show(event, in: &log) }
        if isOverwriting { try batch.dropStamps() }
        if isDryRun, output.format == .json {
          try Output.standard.writeData(batch.items.flatMap { $0.json + [UInt8(ascii: "\n")] })
        }
        for warning in try await check?.reconcile(&batch) ?? [] {
          log.note(.warning(warning))
        }
        let foreseen = try await comparison.receipt(for: &batch, log: &log)
        let receipt = try await sending?.send(batch) ?? foreseen
        log.add(receipt ?? Receipt(accepted: batch.items.count), for: batch)
        // A gateway's lines cannot be read again, so its import outlasts a restart of the server.
        let isFromGateway = batch.items.contains { $0.namesGateway || options.position != nil }
        if origin == "-", isFromGateway, let connection {
          sending = sender(connection.patientClient)
        }
      }
    } catch {
      log.interrupt(hasSent: !isDryRun)
      if error is FileError { throw CommandFailure("\(log.origin): \(error)") }
      throw await connection?.diagnosing(error) ?? error
    }
    log.end()
    if !isDryRun || output.format == .table {
      try output.print(log.totals) { try Output.standard.print(log.summary(isDryRun: isDryRun)) }
    }
    if !isDryRun, log.hasEdited, Output.error.isTerminal {
      Output.error.note(EditBatch.advice(forUndoing: batchID))
    }
    if log.totals.refused > 0 { throw ExitStatus.partlyRefused }
  }

  private func show(_ event: FileEvent, in log: inout ImportLog) throws {
    guard case .understood(let understood) = event else { return log.note(event) }
    let isGuess = reading.kind == nil
    guard isDryRun, output.format == .table else {
      if isGuess { log.note(event) }
      return
    }
    log.end()
    if isGuess {
      try Output.standard.print("Read as \(understood.kind), because \(understood.reason).\n")
    }
    try Table.print(
      ["COLUMN", "READ AS", "EXAMPLE"], understood.columns.map { [$0.header, $0.use, $0.example] })
    try Output.standard.print()
  }
}

extension Connection {
  /// Keeps trying for about five minutes.
  fileprivate var patientClient: BeaconClient {
    client(through: [.retry(attempts: 20, maxDelay: .seconds(8))])
  }
}
