import Foundation
import RestMapping
import TestServer
import TestSupport

/// The beacons under a UUID that no other test uses, so that tests can share a server.
struct Fleet: Sendable {
  let server: TestServer
  let uuid = UUID().uuidString.lowercased()

  init(on server: TestServer? = nil) async throws {
    self.server = if let server { server } else { try await .shared() }
  }

  func id(_ minor: Int) -> String { "\(uuid):1:\(minor)" }
  func path(_ minor: Int) -> String { "/v1/beacons/\(id(minor))" }
  func document(_ minor: Int) -> String { "/places/\(id(minor))" }

  /// A sighting or a registration, with `more` as further members.
  func item(_ minor: Int, at point: Point? = nil, _ more: String = "") -> String {
    let position = point.map { #""longitude":\#($0.longitude),"latitude":\#($0.latitude)"# }
    let members = [#""uuid":"\#(uuid)","major":1,"minor":\#(minor)"#, position ?? "", more]
    return "{\(members.filter { !$0.isEmpty }.joined(separator: ","))}"
  }

  @discardableResult
  func report(_ items: [String], key: String = TestServer.adminKey) async throws -> JSONValue {
    try await server.send("POST", "/v1/sightings", batch("sightings", items), key: key)
  }

  @discardableResult
  func register(_ items: [String]) async throws -> JSONValue {
    try await server.send("POST", "/v1/beacons", batch("beacons", items))
  }

  func row(_ minor: Int) async throws -> JSONValue { try await server.get(path(minor)) }

  func list(_ query: String = "") async throws -> JSONValue {
    try await server.get("/v1/beacons?uuid=\(uuid)&\(query)")
  }

  /// An entry of Ichnaea's `bluetoothBeacons`, as NeoStumbler writes it.
  func entry(_ minor: Int, signal: Int = -70) -> String {
    #"{"macAddress":"c2:00:00:00:00:01","beaconType":533,"id1":"\#(uuid)","id2":"1","#
      + #""id3":"\#(minor)","age":-900,"signalStrength":\#(signal)}"#
  }

  func locate(_ entries: [String]) async throws -> RawConnection.Reply {
    try await server.call("POST", "/v1/geolocate", batch("bluetoothBeacons", entries), key: nil)
  }
}

func batch(_ field: String, _ items: [String]) -> String {
  #"{"\#(field)":[\#(items.joined(separator: ","))]}"#
}

/// The `observed_at` member for some minutes after the start of 2025.
func observed(minutes: Int) -> String {
  let time = Date(timeIntervalSince1970: 1_735_689_600 + Double(minutes) * 60)
  return #""observed_at":"\#(time.formatted(.iso8601))""#
}
