import Arguments
import BeaconClient
import Foundation

struct ReportCommand: ServerCommand {
  private struct QueueState: Encodable {
    let sent: Int
    let waiting: Int
  }

  static let name = "report"
  static let summary = "Send one sighting: a beacon, and where it was heard."
  static let details = """
    With --queue the sighting is first saved on disk. If the registry cannot take it now, it waits \
    there for the next 'report --queue' or 'sync'. Only --pixels needs the registry at once.
    """
  static let examples = [
    "beacon report --uuid b9407f30-f5f8-466e-aff9-25556b57fe6d --major 1 --minor 2 "
      + "--lat 45.25 --lon 21.01 --rssi -67",
    "beacon report b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2 --lat 45.25 --lon 21.01 --queue",
    "beacon report b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2 --venue museum --floor 0 --x 48 --y 9",
  ]

  var identity = IdentityOptions()
  var place = PlaceOptions()
  @Option("gateway", "The gateway that heard it, in place of a position.", value: "ID")
  var gateway: String?
  @Option("venue", "The venue that it was heard in.") var venue: String?
  @Option("floor", "The floor. With a venue, the sighting is part of its survey.")
  var floor: String?
  @Option("accuracy", "The accuracy of that position.", value: "METRES") var accuracy: Double?
  @Option("rssi", "The signal strength.", value: "DBM") var rssi: Int?
  @Option("tx-power", "The strength at 1 m that the beacon declares.", value: "DBM")
  var txPower: Int?
  @Option("time", "When it was heard, if not now: a time, or an age such as 2h.") var time: Moment?
  @Option("mac", "The sender's Bluetooth address.") var mac: MACAddress?
  @Option("battery", "The beacon's battery level.", value: "PERCENT") var battery: Int?
  @Option("voltage", "The voltage of its battery.", value: "VOLTS") var voltage: Double?
  @Option("name", "A name for the beacon, if it has none.") var beaconName: String?
  @Flag("queue", "Keep the sighting on disk until the registry has it.") var isQueueing: Bool
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let sighting = try await sighting(asking: client)
    if isQueueing { return try await queue(sighting, for: client) }
    let receipt = try await client.report([sighting])
    if let rejection = receipt.rejected.first { throw Self.refusal(rejection.reason) }
    try output.print(receipt) {
      let outcome = receipt.accepted == 1 ? "Reported" : "The registry already had this sighting of"
      try Output.standard.print("\(outcome) \(sighting.beacon).")
    }
  }

  private func sighting(asking client: BeaconClient) async throws -> Sighting {
    let id = try identity.id()
    let (coordinate, point) = try await place.resolved(in: venue, on: floor, asking: client)
    guard coordinate != nil || point != nil || gateway != nil else {
      throw UsageError("say where it was heard, with --lat and --lon, --x and --y, or --gateway")
    }
    var sighting = Sighting(
      beacon: id, coordinate: coordinate ?? .nullIsland, accuracy: accuracy, rssi: rssi,
      txPower: txPower, observedAt: time?.date, mac: mac, battery: battery, name: beaconName)
    (sighting.venue, sighting.floor, sighting.point) = (venue, floor, point)
    (sighting.voltage, sighting.gateway) = (voltage, gateway)
    return sighting
  }

  private func queue(_ sighting: Sighting, for client: BeaconClient) async throws {
    let outbox = LocalData(for: client).outbox
    if let rejection = try await outbox.record([sighting]).first {
      throw Self.refusal(rejection.reason)
    }
    // The sighting is safe, so nobody should wait long for a server that may be out of reach.
    var hasty = client
    hasty.http.middleware.removeAll { $0 is Retry }
    hasty.http.timeout = .seconds(5)
    let delivery = await outbox.flush(to: hasty)
    delivery.warnOfProblems()
    if let failure = delivery.failure {
      Output.error.note("Not sent yet: \(cause(of: try server.connection().explaining(failure)))")
    }
    let state = QueueState(sent: delivery.sent, waiting: try await outbox.count())
    try output.print(state) {
      try Output.standard.print(
        state.waiting == 0
          ? "Sent \(state.sent.counting("sighting")); the queue is empty."
          : "Queued \(sighting.beacon); \(state.waiting) in all. 'beacon sync' sends the queue.")
    }
    if delivery.hasProblems { throw ExitStatus.partlyRefused }
  }

  private static func refusal(_ reason: String) -> CommandFailure {
    CommandFailure("the sighting was refused: \(reason)")
  }
}
