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
    }
  ]
}
