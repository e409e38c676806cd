package import RestRouting

/// One page of `GET /v1/beacons/{id}/sightings`.
package struct SightingsQuery: Hashable, Sendable {
  package var beacon: BeaconID
  package var limit: Int?
  package var after: Cursor?

  /// The last sighting of the page before.
  package struct Cursor: Hashable, Sendable, CustomStringConvertible {
    package let milliseconds: Int
    package let digest: Int

    package init(milliseconds: Int, digest: Int) {
      self.milliseconds = milliseconds
      self.digest = digest
    }

    init(parsing text: String) throws {
      let parts = text.split(separator: ",").map { Int($0) }
      guard parts.count == 2, let time = parts[0], let digest = parts[1], (0..<1 << 47) ~= time
      else { throw InvalidValue("\(text.quoted) did not come from this route's `next`") }
      self.init(milliseconds: time, digest: digest)
    }

    package var description: String { "\(milliseconds),\(digest)" }
  }

  package init(beacon: BeaconID, limit: Int? = nil, after: Cursor? = nil) {
    self.beacon = beacon
    self.limit = limit
    self.after = after
  }
}

extension SightingsQuery: EndpointInput {
  package static let parameters: [Parameter] = [.limit, .after]

  package init(pathValues: [String], query: Query) throws {
    beacon = try BeaconID(parsing: pathValues[0])
    limit = try query.integer(.limit)
    after = try query.value(.after, Cursor.init(parsing:))
  }

  package var pathValues: [String] { [beacon.description] }

  package var query: Query {
    var query: Query = [:]
    query[.limit] = limit?.description
    query[.after] = after?.description
    return query
  }
}
