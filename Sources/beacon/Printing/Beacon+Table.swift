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
    func time(_ date: Date?) -> String? { date.map { "\($0.asTime) (\($0.asAge))" } }
    let worded = [
      "name", "source", "accuracy", "heard_at", "first_seen", "last_seen", "flags", "properties",
    ]
    let plain = BeaconField.all.filter { !worded.contains($0.name) }.map { field in
      (field.title, self[field].map(field.words))
    }
    let fields: [(String, String?)] =
      [
        ("Name", ownName), ("ID", id.description),
        ("Position", coordinate.map { "\($0.asText) (\(origin ?? "estimated"))" } ?? "unknown"),
      ] + plain + [("First heard", time(firstSeen)), ("Last heard", time(lastSeen))]
    let warnings: [(String, String?)] = flags.map {
      ("Flag", "\($0.rawValue): \(explanation(of: $0))")
    }
    let own: [(String, String?)] = properties.map {
      ("Property", "\($0.key) = \($0.value.string ?? "\($0.value)")")
    }
    try Table.printFields(fields + warnings + own)
  }
}

extension BeaconField {
  fileprivate func words(for value: FieldValue) -> String {
    let text = value == .boolean(true) ? "yes" : value.cell.string ?? value.cell.description
    return text + (unit.map { $0 == "%" ? $0 : " " + $0 } ?? "")
  }
}
