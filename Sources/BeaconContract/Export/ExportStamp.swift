import RestMapping

/// A digest of what an exported row said in its owner's fields, which tells on import whether the
/// beacon has been edited since. It follows from the row alone, so equal registries export alike.
package struct ExportStamp: Hashable, Sendable, CustomStringConvertible {
  package static let column = "export_stamp"
  /// Sightings may fill these in, so each has a part of its own.
  package static let observable: [BeaconField] = [.name, .venue, .floor]

  /// Three bytes for each of those, and then six for all the rest.
  private let bytes: [UInt8]

  package init(of row: Beacon) {
    var rest = BeaconField.owners.filter { !Self.observable.contains($0) }.compactMap { field in
      row[field].map { "\(field.name)=\($0.json)" }
    }
    if row.source == .surveyed, let place = row.coordinate {
      rest.append(FieldValue.point(place).json.description)
    }
    bytes =
      Self.observable.flatMap { Self.part(for: row[$0]) }
      + Self.digest(rest.joined(separator: "\n"), count: 6)
  }

  package init(parsing text: String) throws(InvalidValue) {
    guard text.first?.lowercased() == "s", let bytes = [UInt8](hex: text.dropFirst()),
      bytes.count == 15
    else { throw InvalidValue("\(Self.column) \(text.quoted) is not as an export wrote it") }
    self.bytes = bytes
  }

  /// The letter keeps a spreadsheet from taking it for a number.
  package var description: String { "s" + bytes.hex }

  /// Whether the row had this value in one of the `observable` fields.
  package func had(_ value: FieldValue?, in field: BeaconField) -> Bool {
    Self.observable.firstIndex(of: field).map {
      bytes[(3 * $0)...].starts(with: Self.part(for: value))
    } == true
  }

  /// Whether the rows were alike in all but the `observable` fields.
  package func hasSameRest(as other: ExportStamp) -> Bool {
    bytes.suffix(6) == other.bytes.suffix(6)
  }

  private static func part(for value: FieldValue?) -> [UInt8] {
    digest(value?.text ?? "", count: 3)
  }

  /// FNV-1a, with its high bits folded in. It guards against accidents only.
  private static func digest(_ text: String, count: Int) -> [UInt8] {
    let hash = text.utf8.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
    return (0..<count).map { UInt8(truncatingIfNeeded: (hash ^ hash >> 32) >> (8 * $0)) }
  }
}
