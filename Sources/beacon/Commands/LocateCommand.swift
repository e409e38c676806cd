import Arguments
import BeaconClient
import Foundation

struct LocateCommand: ServerCommand {
  struct Reading: ArgumentValue {
    let beacon: BeaconReference
    let rssi: Int?

    init(argument: String) throws {
      guard let sign = argument.lastIndex(of: "=") else {
        (beacon, rssi) = (try BeaconReference(argument: argument), nil)
        return
      }
      guard let strength = try? Int(argument: String(argument[sign...].dropFirst())) else {
        throw UsageError("expected ID=RSSI, with a whole number of dBm such as -67")
      }
      (beacon, rssi) = (try BeaconReference(argument: String(argument[..<sign])), strength)
    }
  }

  static let name = "locate"
  static let summary = "Work out where a phone is from the beacons that it hears."
  static let examples = ["beacon locate 1:1=-62 1:4=-75 \"Gift shop=-80\""]

  @Argument("READING", "A beacon and its signal strength, as ID=RSSI or the ID alone.")
  var readings: [Reading]
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard !readings.isEmpty else { throw UsageError("give the beacons heard, each as ID=RSSI") }
    var heard: [HeardBeacon] = []
    for reading in readings {
      try await heard.append(HeardBeacon(id: reading.beacon.id(asking: client), rssi: reading.rssi))
    }
    guard let location = try await client.locate(heard) else {
      throw CommandFailure("no position: the registry can place too few of these beacons")
    }
    try output.print(location) {
      let indoors = [location.venue, location.floor.map { "floor \($0)" }, location.zone]
      let position = "\(location.coordinate.asText) (within \(location.accuracy.asDistance))"
      try Output.standard.print(
        ([position] + indoors.compactMap { $0?.terminalSafe }).joined(separator: ", "))
    }
  }
}
