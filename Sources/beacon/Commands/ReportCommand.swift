import Arguments
import BeaconClient
import Foundation

struct ReportCommand: ServerCommand {
  static let name = "report"
  static let summary = "Send one sighting: a beacon that was heard, and where the listener was."
  static let examples = [
    "beacon report --uuid b9407f30-f5f8-466e-aff9-25556b57fe6d --major 1 --minor 2 "
      + "--lat 45.25 --lon 21.01 --rssi -67"
  ]

  @Option("uuid", "The beacon's proximity UUID.") var uuid: UUID
  @Option("major", "Its major.") var major: UInt16
  @Option("minor", "Its minor.") var minor: UInt16
  var point = PointOptions()
  @Option("accuracy", "The accuracy of that position.", value: "METRES") var accuracy: Double?
  @Option("rssi", "The signal strength.", value: "DBM") var rssi: Int?
  @Option("tx-power", "The strength at 1 m that the beacon declares.", value: "DBM")
  var txPower: Int?
  @Option("time", "When it was heard, if not now.") var time: Moment?
  @Option("mac", "The sender's Bluetooth address.") var mac: MACAddress?
  @Option("battery", "The beacon's battery level.", value: "PERCENT") var battery: Int?
  @Option("name", "A name for the beacon, if it has none.") var beaconName: String?
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let sighting = try Sighting(
      beacon: BeaconID(uuid: uuid, major: major, minor: minor), coordinate: point.coordinate(),
      accuracy: accuracy, rssi: rssi, txPower: txPower, observedAt: time?.date, mac: mac,
      battery: battery, name: beaconName)
    let receipt = try await client.report([sighting])
    if let rejection = receipt.rejected.first {
      throw CommandFailure("the sighting was refused: \(rejection.reason)")
    }
    try output.print(receipt) {
      let outcome = receipt.accepted == 1 ? "Reported" : "The registry already had this sighting of"
      try Output.standard.print("\(outcome) \(sighting.beacon).")
    }
  }
}
