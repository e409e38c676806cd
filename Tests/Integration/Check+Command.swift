import BeaconClient
import Foundation

extension Check {
  static let ofCommand = [
    Check("the command reports a sighting and finds its beacon") { site in
      let point = try site.point(1)
      try site.beacon(
        "report", "--uuid", "\(site.uuid)", "--major", "1", "--minor", "1",
        "--lat", "\(point.latitude)", "--lon", "\(point.longitude)", "--name", "Front door")
      let found = try site.beacon(
        "query", "--uuid", "\(site.uuid)", "--bbox", "\(site.box(steps: 1...1))", "--format", "json"
      )
      let rows = try Mapper().decode(BeaconPage.self, from: Data(found.utf8)).rows
      try expect(rows.map(\.name), is: ["Front door"])
      try expect(site.beacon("show", "\(site.id(1))").contains("Front door"), is: true)
      try site.beacon("show", "\(site.id(2))", status: 1)
    },

    Check("a file is imported once, and exported again") { site in
      let rows = try (1...3).map { minor in
        let point = try site.point(minor)
        return "\(site.uuid),1,\(minor),\(point.latitude),\(point.longitude),-70,2025-03-01T10:00Z"
      }
      let header = "uuid,major,minor,latitude,longitude,rssi,observed_at"
      let file = ([header] + rows + ["\(site.uuid),1,70000,1,1,-70,"]).joined(separator: "\n")
      for _ in 1...2 { try site.beacon("import", "-", input: file, status: 3) }
      try site.beacon("edit", "\(site.id(2))", "--floor", "2")
      try site.beacon("retire", "\(site.id(3))")
      let exported = try site.beacon("export", "--uuid", "\(site.uuid)", "--format", "json")
      let beacons = try Mapper().decode(BeaconPage.self, from: Data(exported.utf8)).rows
      try expect(beacons.map(\.sightings), is: [1, 1, 1])
      try expect(beacons.map(\.floor), is: [nil, "2", nil])
      try expect(beacons.map(\.status), is: [.active, .active, .retired])
    },
  ]
}
