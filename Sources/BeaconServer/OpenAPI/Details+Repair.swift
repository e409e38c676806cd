import BeaconContract

extension Details {
  static let repair = [
    (API.Repair.erase.operation, Details(statuses: [404])),
    (API.Repair.purge.operation, Details(statuses: [404, 409])),
  ]
}

extension JobInfo: Described {
  static let schema = Schema.object([
    "id": .integer,
    "kind": .string.noting("Such as erase, erase_track, clean_up, purge, prune or prune_tracks"),
    "key_id?": .count, "beacon?": .beaconID, "from?": .time, "to?": .time,
    "removed": .count.noting("Sightings so far, or for a purge, ids"), "stays": .count,
    "reread": .count.noting("Remaining sightings that were read, to work out their beacons again"),
    "beacons_done": .count, "beacons?": .count.noting("How many it expected to go through"),
    "created_at": .time, "finished_at?": .time,
    "error?": .string.noting("Set while its last step has failed"),
  ]).named("Job")
}

extension JobList: Described {
  static let schema = Schema.object(["jobs": .array(JobInfo.schema)])
}
