package import BeaconContract
import Foundation
import Postgres

extension Registry {
  package func gateways(timeout: Duration = .seconds(10)) async throws -> [Gateway] {
    try await pool.withConnection(timeout: timeout) { try StoredGateway.all(on: $0) }
      .map { $0.shown(by: writer.rules) }
  }

  package func gateway(_ id: String) async throws -> Gateway {
    let found = try await pool.withConnection { try StoredGateway.load([id], on: $0) }
    guard let gateway = found.first else { throw APIError.unknown(gateway: id) }
    return gateway.shown(by: writer.rules)
  }

  /// - Parameter isReplacing: Clears what the edit does not set, and makes an unknown gateway.
  package func saveGateway(_ id: String, _ edit: GatewayEdit, isReplacing: Bool, by key: Key)
    async throws -> (
      Gateway, isNew: Bool
    )
  {
    try await writer.write { ledger in
      // This waits for a venue that is being changed.
      try ledger.lock([])
      let old = try StoredGateway.lock(id, on: ledger.connection)
      guard old != nil || isReplacing else { throw APIError.unknown(gateway: id) }
      try ledger.check(gateway: id, mayBeChangedBy: key, claiming: true)
      var gateway = old ?? StoredGateway(id: id)
      if isReplacing {
        gateway.record = Gateway(id: id)
        gateway.record.lastSeen = old?.record.lastSeen
      }
      try gateway.record.apply(edit, in: ledger.venues)
      guard key.mayEdit(gateway.record.venue) else {
        throw key.refusal("Gateway \(id.quoted) must name a venue of the key's")
      }
      try gateway.save(on: ledger.connection)
      return (gateway.shown(by: ledger.rules), old == nil)
    }
  }

  package func deleteGateway(_ id: String, by key: Key) async throws {
    try await writer.write { ledger in
      guard try StoredGateway.lock(id, on: ledger.connection) != nil else {
        throw APIError.unknown(gateway: id)
      }
      try ledger.check(gateway: id, mayBeChangedBy: key, claiming: false)
      _ = try StoredGateway.delete(id, on: ledger.connection)
    }
  }
}

extension Gateway {
  fileprivate mutating func apply(_ edit: GatewayEdit, in venues: Venues) throws {
    if edit.name != .keep { name = edit.name.value }
    if edit.floor != .keep { floor = edit.floor.value }
    if edit.venue != .keep, edit.venue.value != venue { (venue, point) = (edit.venue.value, nil) }
    if edit.coordinate != .keep { (coordinate, point) = (edit.coordinate.value, nil) }
    if let place = try venues.coordinate(of: edit.point, in: venue) {
      guard edit.coordinate.value?.meters(to: place) ?? 0 < 0.05 else {
        throw InvalidValue("latitude and longitude disagree with x and y; give only one pair")
      }
      (coordinate, point) = (place, edit.point)
    }
    if coordinate?.isNullIsland == true {
      throw InvalidValue("the gateway is at 0,0; leave out a position that is not known")
    }
  }
}

extension Ledger {
  /// Returns the ids of those that moved.
  func carryGateways(_ realignment: Realignment) throws -> [String] {
    var moved: [String] = []
    for var gateway in try StoredGateway.lock(in: realignment.venue.id, on: connection) {
      let old = gateway.record
      guard let place = old.coordinate,
        let new = try realignment.carried(place, givenAs: old.point, on: old.floor)
      else { continue }
      (gateway.record.coordinate, gateway.record.point) = (new.coordinate, new.point)
      try gateway.save(on: connection)
      moved.append(old.id)
    }
    return moved
  }

  /// They stay where they are, and no longer name the venue.
  func releaseGateways(of venue: String) throws {
    for var gateway in try StoredGateway.lock(in: venue, on: connection) {
      (gateway.record.venue, gateway.record.point) = (nil, nil)
      try gateway.save(on: connection)
    }
  }
}

extension APIError {
  fileprivate static func unknown(gateway id: String) -> Self {
    .notFound("There is no gateway \(id.quoted).")
  }
}
