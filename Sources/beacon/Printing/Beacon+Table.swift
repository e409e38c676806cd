import Arguments
import BeaconClient
import Foundation

extension Beacon {
  static let columns: [Table.Column] = [
    .number("DISTANCE"), "NAME", "ID", .number("LATITUDE"), .number("LONGITUDE"),
    .number("WITHIN"), "FLOOR", .number("HEARD"), "LAST HEARD", "NOTES",
  ]

  var cells: [String?] {
    let notes = (status == .active ? [] : [status.rawValue]) + flags.map(\.rawValue)
    return [
      distance?.asDistance, ownName, id.description, coordinate?.latitude.asDegrees,
      coordinate?.longitude.asDegrees, source == .surveyed ? "surveyed" : accuracy?.asDistance,
      floor, sightings.description, lastSeen?.asAge ?? "never", notes.joined(separator: ", "),
    ]
  }

  /// The name, unless it only repeats the id.
  var ownName: String? { name == id.description ? nil : name }

  /// Prints every field that is set, one to a line.
  func printDetails() throws {
    let origin = source == .surveyed ? "surveyed" : accuracy.map { "within \($0.asDistance)" }
    let fields: [(String, String?)] = [
      ("Name", ownName), ("ID", id.description), ("Status", status.rawValue),
      ("Position", coordinate.map { "\($0.asText) (\(origin ?? "estimated"))" } ?? "unknown"),
      ("Heard at", heardAt?.asText), ("Floor", floor), ("Sightings", sightings.description),
      ("First heard", firstSeen.map { "\($0.asTime) (\($0.asAge))" }),
      ("Last heard", lastSeen.map { "\($0.asTime) (\($0.asAge))" }),
      ("Battery", battery.map { "\($0)%" }),
      ("Flags", flags.isEmpty ? nil : flags.map(\.rawValue).joined(separator: ", ")),
      ("Photo", hasPhoto ? "yes" : nil),
    ]
    let own = properties.map { ("Property", "\($0.key) = \($0.value.string ?? "\($0.value)")") }
    for (label, value) in fields.compactMap({ label, value in value.map { (label, $0) } }) + own {
      let column = label.padding(toLength: 13, withPad: " ", startingAt: 0)
      try Output.standard.print(column + value.terminalSafe)
    }
  }
}
