import Arguments
import BeaconClient
import Foundation

extension Beacon {
  static let columns: [Table.Column] = [
    "NAME", "ID", .number("LATITUDE"), .number("LONGITUDE"),
    .number("ACCURACY"), "FLOOR", .number("HEARD"), "LAST HEARD", "NOTES",
  ]

  var cells: [String?] {
    [
      ownName, id.description, coordinate?.latitude.asDegrees,
      coordinate?.longitude.asDegrees, source == .surveyed ? "surveyed" : accuracy?.asDistance,
      floor, sightings.description, lastSeen?.asAge ?? "never", notes.joined(separator: ", "),
    ]
  }

  /// What is out of the ordinary.
  var notes: [String] { (status == .active ? [] : [status.rawValue]) + flags.map(\.rawValue) }

  /// The name, unless it only repeats the id.
  var ownName: String? { name == id.description ? nil : name }

  /// For a sentence: its name, if it has one, and its id.
  var title: String { (ownName.map { "\($0) (\(id))" } ?? "\(id)").terminalSafe }

  /// Prints every field that is set, one to a line.
  func printDetails() throws {
    let origin = source == .surveyed ? "surveyed" : accuracy.map { "within \($0.asDistance)" }
    let fields: [(String, String?)] = [
      ("Name", ownName), ("ID", id.description), ("Status", status.rawValue),
      ("Position", coordinate.map { "\($0.asText) (\(origin ?? "estimated"))" } ?? "unknown"),
      ("Floor", floor), ("Sightings", sightings.description),
      ("First heard", firstSeen.map { "\($0.asTime) (\($0.asAge))" }),
      ("Last heard", lastSeen.map { "\($0.asTime) (\($0.asAge))" }),
      ("Battery", battery.map { "\($0)%" }),
      ("Photo", hasPhoto ? "yes" : nil),
    ]
    let warnings = flags.map { ("Flag", "\($0.rawValue): \(explanation(of: $0))") }
    let own = properties.map { ("Property", "\($0.key) = \($0.value.string ?? "\($0.value)")") }
    let known = fields.compactMap { label, value in value.map { (label, $0) } }
    for (label, value) in known + warnings + own {
      let column = label.padding(toLength: 13, withPad: " ", startingAt: 0)
      try Output.standard.print(column + value.terminalSafe)
    }
  }
}
