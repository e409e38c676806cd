// An indoor app in small: IndoorWalk URL KEY VENUE FOLDER [WALK]
//
// It syncs the venue and sends what it has heard, if there is a network. Then it follows a recorded
// walk, which needs none. Each line of WALK is a reading, and where the phone's own GPS put it:
//
//     seconds since 1970,uuid:major:minor,rssi,latitude,longitude,accuracy
import BeaconClient
import Foundation

let arguments = CommandLine.arguments
guard arguments.count >= 5, let url = URL(string: arguments[1]) else {
  print("Usage: IndoorWalk URL KEY VENUE FOLDER [WALK]")
  exit(2)
}
let registry = BeaconClient(url, key: arguments[2])
let folder = URL(filePath: arguments[4])
let copy = try await OfflineCopy.open(file: folder.appending(path: "venue.jsonl"))
let outbox = Outbox(folder: folder.appending(path: "outbox"))

do {
  let delivery = await outbox.flush(to: registry)
  try await copy.sync(with: registry, venue: arguments[3])
  print("Online: sent \(delivery.accepted) sightings, and holding \(await copy.count) beacons.")
} catch is ClientError {
  print("Offline: holding \(await copy.count) beacons.")
}

guard arguments.count > 5 else { exit(0) }
let tracker = LocationTracker(copy)
var lastPlace = ""
for line in try String(contentsOfFile: arguments[5], encoding: .utf8).split(
  whereSeparator: \.isNewline)
{
  let cells = line.split(separator: ",").map(String.init)
  let numbers = cells.compactMap(Double.init)
  guard cells.count == 6, numbers.count == 5, let id = BeaconID(cells[1]), let rssi = Int(cells[2])
  else {
    print("Not a reading:", line.debugDescription)
    exit(1)
  }
  let time = Date(timeIntervalSince1970: numbers[0])
  if let fix = await tracker.hear([HeardBeacon(id: id, rssi: rssi)], at: time) {
    let place = "Floor \(fix.floor ?? "unknown"), \(fix.zone ?? "no zone")"
    if place != lastPlace { print(place) }
    lastPlace = place
  }
  // The phone's own fix, and never the tracker's: the beacons would otherwise place themselves.
  let gps = try Coordinate(longitude: numbers[3], latitude: numbers[2])
  try await outbox.record([
    Sighting(beacon: id, coordinate: gps, accuracy: numbers[4], rssi: rssi, observedAt: time)
  ])
}
print("\(try await outbox.count()) sightings wait for a network.")
