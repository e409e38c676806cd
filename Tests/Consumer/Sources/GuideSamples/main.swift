// The samples of docs/beacon-client.md, where only what is public can be seen.
import BeaconClient
import Foundation

guard let url = URL(string: CommandLine.arguments[1]) else { fatalError("give the server's URL") }
let key = CommandLine.arguments[2]
let folder = URL(filePath: CommandLine.arguments[3])

let registry = BeaconClient(url, key: key)
let door = try BeaconID(uuid: "b9407f30-f5f8-466e-aff9-25556b57fe6d", major: 1, minor: 2)
let here = try Coordinate(longitude: 21.01, latitude: 45.25)
let sighting = Sighting(beacon: door, coordinate: here, accuracy: 5, rssi: -67)

let receipt = try await registry.report([sighting])
for rejection in receipt.rejected { print(rejection.index, rejection.reason) }

for beacon in try await registry.nearest(to: here, withinMeters: 100) {
  print(beacon.name, beacon.distance ?? 0)
}

let (current, etag) = try await registry.taggedBeacon(door)
do {
  let edit = BeaconEdit(name: .set("Front door, was \(current.name)"), floor: .clear)
  try await registry.edit(door, edit, ifMatch: etag)
} catch let error as APIError where error.status == 412 {
  print("Someone else changed it first.")
}

let outbox = Outbox(folder: folder.appending(path: "outbox"))
try await outbox.record([sighting])

let delivery = await outbox.flush(to: registry)
for rejection in delivery.rejected { print("Refused:", rejection.reason) }
for problem in delivery.unreadable { print(problem) }
if let failure = delivery.failure { print("Will try again:", failure) }

let copy = try await OfflineCopy.open(file: folder.appending(path: "beacons.jsonl"))
if let damage = copy.damage { print(damage) }
let town = try BoundingBox(west: 20.9, south: 45.2, east: 21.1, north: 45.3)
try await copy.sync(with: registry, box: town)

let inTown = await copy.beacons(BeaconFilter(box: town))
let closest = await copy.nearest(to: here, limit: 1)

try await registry.edit(door, BeaconEdit(coordinate: .set(here)))
try await registry.saveVenue("hall", VenueEdit(origin: .set(Venue.Origin(here))))
let start = Date() - 60

var walk = SurveyWalk(in: try await registry.venue("hall"))
try walk.mark(meters: PlanPoint(x: 0, y: 5), floor: "0", at: start)
try walk.mark(meters: PlanPoint(x: 12, y: 5), floor: "0", at: start + 10)
try await registry.report([walk.sighting(of: door, rssi: -71, at: start + 4)])

let fix = try await registry.locate([HeardBeacon(id: door, rssi: -70, age: .seconds(2))])
print(fix?.floor ?? "no floor", fix?.zone ?? "no zone")

let tracker = LocationTracker(copy)
let following = Task {
  for await fix in tracker.fixes { print(fix.floor ?? "no floor", fix.zone ?? "no zone") }
}
await tracker.hear([HeardBeacon(id: door, rssi: -67)])  // at each scan

await tracker.finish()
await following.value
print(delivery.accepted, inTown.map(\.sightings), closest.map(\.name))
