import BeaconClient
import Foundation

extension Check {
  static let ofClient = [
    Check("sightings place beacons, which a box finds") { site in
      let receipt = try await site.admin.report((1...8).map { try site.sighting($0) })
      try expect(receipt.accepted, is: 8)
      let inBox = try BeaconFilter(box: site.box(steps: 3...5), uuid: site.uuid)
      try expect(await site.admin.beacons(inBox).all().map(\.id), is: (3...5).map(site.id))
      try expect(await site.admin.count(inBox), is: 3)
      try expect(await site.admin.clusters(site.everything, zoom: 2).clusters.map(\.count), is: [8])

      let path = "places/_design/main/_spatial/points"
      let request = try HTTPRequest(.get, path, query: ["bbox": "\(site.box(steps: 3...5))"])
      let spatial: BeaconPage = try await site.admin.http.fetch(request)
      try expect(Set(spatial.rows.map(\.id)).isSuperset(of: (3...5).map(site.id)), is: true)
      try expect(spatial.rows.contains { $0.id == site.id(6) }, is: false)
    },

    Check("a repeat counts once, and a bad item sinks nothing") { site in
      let batch = try [site.sighting(1), site.sighting(2, secondsAgo: -200_000), site.sighting(3)]
      let first = try await site.admin.report(batch)
      try expect([first.accepted] + first.rejected.map(\.index), is: [2, 1])
      let second = try await site.admin.report(batch)
      try expect([second.accepted, second.duplicates], is: [0, 2])
      try expect(await site.admin.beacon(site.id(1)).sightings, is: 1)
    },

    Check("simultaneous writers lose nothing") { site in
      try await withThrowingDiscardingTaskGroup { group in
        for writer in 0..<8 {
          let batch = try (1...10).map { try site.sighting($0, secondsAgo: Double(writer * 10)) }
          group.addTask { try await site.admin.report(batch.shuffled()) }
        }
      }
      let counts = try await site.admin.beacons(site.everything).all().map(\.sightings)
      try expect(counts, is: Array(repeating: 8, count: 10))
    },

    Check("raw sightings come newest first, page after page") { site in
      let now = Date()
      let batch = try (0..<2_100).map {
        try site.sighting(1, secondsAgo: Double($0) / 10, from: now)
      }
      try await site.admin.report(batch)
      let times = try await site.admin.sightings(of: site.id(1)).all().compactMap(\.observedAt)
      try expect(Set(times).count, is: batch.count)
      try expect(times == times.sorted(by: >), is: true)
    },

    Check("a phone learns what is near, what to monitor and where it is") { site in
      try await site.admin.report((1...4).map { try site.sighting($0) })
      let here = try site.point(5)
      let nearest = try await site.admin.nearest(to: here, limit: 2, matching: site.everything)
      try expect(nearest.map(\.id), is: [site.id(4), site.id(3)])
      let regions = try await site.admin.regions(near: here, withinMeters: 1_000).regions
      try expect(regions.first { $0.uuid == site.uuid }?.beacons, is: 4)
      let location = try await site.admin.locate([HeardBeacon(id: site.id(2), rssi: -60)])
      try expect(location.map { try $0.coordinate.meters(to: site.point(2)) < 5 }, is: true)
    },

    Check("a survey wins over sightings, and a stale edit is refused") { site in
      let (id, surveyed) = (site.id(1), try site.point(9))
      try await site.admin.register([Registration(id: id, edit: .init(coordinate: .set(surveyed)))])
      let tag = try await site.admin.taggedBeacon(id).etag
      try await site.admin.report([site.sighting(1)])
      let edited = try await site.admin.edit(id, .init(name: .set("Café 🛰")), ifMatch: tag)
      try expect(edited.name, is: "Café 🛰")
      try expect(edited.coordinate, is: surveyed)
      try expect(await refusal { try await site.admin.delete(id, ifMatch: tag) }, is: 412)
    },

    Check("a photo comes back whole, and goes with its beacon") { site in
      let id = site.id(1)
      let noise = (0..<2_000_000).lazy.map { UInt8(truncatingIfNeeded: $0 &* $0 >> 7) }
      let photo = try Photo(bytes: [0xFF, 0xD8, 0xFF] + noise)
      try await site.admin.report([site.sighting(1, secondsAgo: 60)])
      try await site.admin.setPhoto(photo, of: id)
      try expect(await site.admin.photo(of: id) == photo, is: true)
      try await site.admin.delete(id)
      try await site.admin.report([site.sighting(1)])
      try expect(await refusal { try await site.admin.photo(of: id) }, is: 404)
      try expect(await site.admin.sightings(of: id).all().count, is: 1)
    },

    Check("a waiting feed hears of a write and of a deletion") { site in
      let box = try site.box(steps: 1...1)
      var position = try await site.admin.changes(since: nil)
      func follow(until isFound: (Changes) -> Bool) async throws {
        let deadline = ContinuousClock.now + .seconds(60)
        repeat {
          try expect(.now < deadline, is: true)
          position = try await site.admin.changes(
            since: position.updateSeq, epoch: position.epoch, box: box, wait: .seconds(20))
          try expect(position.reset, is: false)
        } while !isFound(position)
      }
      async let written = site.admin.report([site.sighting(1)])
      try await follow { $0.rows.contains { $0.id == site.id(1) } }
      _ = try await written
      try await site.admin.delete(site.id(1))
      try await follow { $0.removed.contains(site.id(1)) }
    },

    Check("an outbox is delivered, and an offline copy follows") { site in
      let folder = FileManager.default.temporaryDirectory.appending(path: "beacon-\(site.uuid)")
      defer { try? FileManager.default.removeItem(at: folder) }
      let outbox = Outbox(folder: folder.appending(path: "outbox"))
      try await outbox.record((1...3).map { try site.sighting($0) })
      try expect(await outbox.flush(to: site.admin).accepted, is: 3)

      let copy = try OfflineCopy(file: folder.appending(path: "copy"))
      try await copy.sync(with: site.admin, box: site.box(steps: 1...2))
      try expect(await copy.beacons(site.everything).map(\.id), is: [site.id(1), site.id(2)])
      try await site.admin.edit(site.id(1), .init(coordinate: .set(site.point(9))))
      try await copy.sync(with: site.admin, box: site.box(steps: 1...2))
      try expect(await copy.beacons(site.everything).map(\.id), is: [site.id(2)])
    },

    Check("each key does only what its role allows") { site in
      let batch = try [site.sighting(1)]
      let (reader, phone) = try await (site.client(as: .read), site.client(as: .submit))
      try expect(await refusal { try await BeaconClient(site.url).report(batch) }, is: 401)
      try expect(await refusal { try await reader.client.report(batch) }, is: 403)
      try expect(await phone.client.report(batch).accepted, is: 1)
      try expect(await refusal { try await phone.client.delete(site.id(1)) }, is: 403)
      try expect(await reader.client.lookUp([site.id(1), site.id(2)]).count, is: 1)
    },

    Check("erasing a key takes back what it sent") { site in
      let (phone, keyID) = try await site.client(as: .submit)
      try await site.admin.report([site.sighting(1, secondsAgo: 60)])
      try await phone.report([site.sighting(1), site.sighting(2)])
      try expect(await site.admin.revokeKey(keyID, erasingSightings: true), is: 2)
      try expect(await site.admin.beacons(site.everything).all().map(\.sightings), is: [1])
      try expect(await site.admin.sightings(of: site.id(1)).all().count, is: 1)
      try expect(await refusal { try await phone.report([site.sighting(3)]) }, is: 401)
    },
  ]
}
