import Arguments
import BeaconClient
import Foundation

struct LocateCommand: ServerCommand {
  struct Reading: ArgumentValue {
    let beacon: BeaconReference
    private(set) var rssi: Int?
    private(set) var age: Duration?
    private(set) var mac: MACAddress?

    init(argument: String) throws {
      let sign = argument.lastIndex(of: "=")
      beacon = try BeaconReference(argument: String(argument[..<(sign ?? argument.endIndex)]))
      guard let sign else { return }
      let parts = argument[sign...].dropFirst().components(separatedBy: ",").map(\.trimmed)
      guard let strength = try? Int(argument: parts[0]) else {
        throw UsageError("expected ID=RSSI, with a whole number of dBm such as -67")
      }
      rssi = strength
      for part in parts.dropFirst() {
        if age == nil, let match = part.wholeMatch(of: /(\d{1,9}(?:\.\d+)?) ?(m?s)/),
          let number = Double(match.1)
        {
          age = match.2 == "s" ? .seconds(number) : .milliseconds(number)
        } else if mac == nil, let address = MACAddress(part) {
          mac = address
        } else {
          throw UsageError("expected after the RSSI an age such as 4s or 500ms, or a MAC address")
        }
      }
    }
  }

  static let name = "locate"
  static let summary = "Work out where a phone is from the beacons that it hears."
  static let details = """
    Indoors it also names the venue, floor and zone. It does best with every reading of the last \
    30 seconds, each with its age. A MAC address tells apart devices that share an identity.
    """
  static let examples = [
    "beacon locate 1:1=-62 1:4=-75 \"Gift shop=-80\"",
    "beacon locate 1:1=-62 1:1=-70,4s 1:2=-81,4s,c2:00:00:01:02:00",
    "beacon locate --log visit.csv",
  ]

  @Argument("READING", "A beacon and its signal strength, as ID=RSSI[,AGE][,MAC] or the ID alone.")
  var readings: [Reading]
  @Option("log", "Take the last 30 seconds of a scanner's log; - is standard input.", value: "FILE")
  var logFile: InputFile?
  var source = SourceOptions()
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard readings.isEmpty != (logFile == nil) else {
      throw UsageError("give either the beacons heard, each as ID=RSSI, or a --log")
    }
    let copy = try await source.copy(of: client)
    let heard = try await heard { name in
      if let copy { try await name.id(in: copy) } else { try await name.id(asking: client) }
    }
    let found = if let copy { await copy.locate(heard) } else { try await client.locate(heard) }
    guard let location = found else {
      throw CommandFailure("no position: the registry can place too few of these beacons")
    }
    try output.print(location) {
      let position = "\(location.coordinate.asText) (within \(location.accuracy.asDistance))"
      let parts = [position, location.venue, location.floor.map { "floor \($0)" }, location.zone]
      try Output.standard.print(parts.compactMap { $0 }.joined(separator: ", ").terminalSafe)
    }
  }

  private func heard(naming id: (BeaconReference) async throws -> BeaconID) async throws
    -> [HeardBeacon]
  {
    if let logFile {
      let log = try await ScannerLog.read(logFile)
      let end = log.span?.upperBound ?? Date()
      return log.readings.filter { $0.time >= end - 30 }.map {
        HeardBeacon(
          id: $0.heard.beacon, rssi: $0.heard.rssi, age: .seconds(end.timeIntervalSince($0.time)),
          mac: $0.heard.mac)
      }
    }
    var heard: [HeardBeacon] = []
    for reading in readings {
      var one = try await HeardBeacon(id: id(reading.beacon), rssi: reading.rssi)
      (one.age, one.mac) = (reading.age, reading.mac)
      heard.append(one)
    }
    return heard
  }
}
