import BeaconClient
import Foundation

/// A tag on a trolley that goes round the museum's ground floor, past a gateway in each room.
struct Trolley {
  static let pastSeconds = 600
  private static let id = BeaconID(uuid: Museum.installations[0].id.uuid, major: 9, minor: 1)
  private static let steps = Route.round.steps(every: 1).dropLast()

  var radio: Visitor

  /// As CSV.
  static func gateways() throws -> String {
    let rows = try Museum.rooms[0].enumerated().map { index, room in
      let point = try Museum.coordinate(of: mount(in: room))
      return [
        "room-\(index + 1)", "\(room.name) (simulated)", "museum", "0", point.latitude.asDegrees,
        point.longitude.asDegrees,
      ]
    }
    return ([["id", "name", "venue", "floor", "latitude", "longitude"]] + rows)
      .map(SpreadsheetText.line).joined()
  }

  /// What Theengs gateways publish in one second since 1970, as `mosquitto_sub -v` prints it.
  mutating func messages(at second: Int) -> String {
    let spot = Self.steps[abs(second) % Self.steps.count].spot
    let uuid = Self.id.uuid.lowercased.filter { $0 != "-" }
    return Museum.rooms[0].enumerated().compactMap { index, room in
      let meters = hypot((Self.mount(in: room) - spot).length, 2)
      return radio.signal(meters: meters, loss: room.contains(spot) ? 0 : 6).map {
        #"home/room-\#(index + 1)/BTtoMQTT/C20000090100 {"model_id":"IBEACON","uuid":"\#(uuid)","#
          + #""major":\#(Self.id.major),"minor":\#(Self.id.minor),"rssi":\#($0),"#
          + #""unixtime":\#(second),"data":"simulated"}"# + "\n"
      }
    }.joined()
  }

  /// Clear of the room's name and of its beacon on a map.
  private static func mount(in room: Museum.Room) -> Museum.Spot {
    room.middle - Museum.Spot(0, room.size.y / 6)
  }
}
