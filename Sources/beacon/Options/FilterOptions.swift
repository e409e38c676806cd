import Arguments
import BeaconClient
import Foundation

/// Which beacons to list.
struct FilterOptions: OptionGroup {
  @Option("bbox", "Only inside this box: west, south, east, north.", value: "W,S,E,N")
  var box: BoundingBox?
  @Option("uuid", "Only this proximity UUID.") var uuid: UUID?
  @Option("major", "Only this major.") var major: UInt16?
  @Option("minor", "Only this minor.") var minor: UInt16?
  @Option("floor", "Only this floor.") var floor: String?
  @Option("status", "Only this status. Without it, only 'export' includes retired beacons.")
  var status: Beacon.Status?
  @Option("flag", "Only with this flag.") var flag: Beacon.Flag?
  @Option("name", "Only with this text in the name, in any case.", value: "TEXT") var name: String?
  @Option("seen-before", "Only last heard before this time, or age such as 7d.", value: "TIME")
  var seenBefore: Moment?
  @Option("seen-after", "Only last heard since this time, or age such as 12h.", value: "TIME")
  var seenAfter: Moment?

  var filter: BeaconFilter {
    BeaconFilter(
      box: box, uuid: uuid, major: major, minor: minor, floor: floor, status: status, flag: flag,
      name: name, seenBefore: seenBefore?.date, seenAfter: seenAfter?.date)
  }
}
