import BeaconContract
import BeaconRegistry
import RestMapping

/// A beacon's row as a GeoJSON feature that fits a table: no column holds a list or an object.
struct Feature {
  static let mediaType = "application/geo+json"

  /// Every feature has all of these, since clients learn a layer's columns from its first page.
  static let columns: [(key: String, value: Schema)] = [
    ("name", .string), ("uuid", .string), ("major", .integer), ("minor", .integer),
    ("status", .string), ("source", .string), ("accuracy", .number.orNull),
    ("floor", .string.orNull), ("sightings", .integer), ("first_seen", .time.orNull),
    ("last_seen", .time.orNull), ("battery", .integer.orNull), ("flags", .string.orNull),
    ("heard_longitude", .number.orNull), ("heard_latitude", .number.orNull), ("photo", .boolean),
  ]

  /// With the names that GDAL and GeoPackage give to columns of their own.
  private static let takenNames = Set(columns.map(\.key) + ["", "id", "fid", "geom", "geometry"])
  private static let prefix = "properties_"

  private let row: JSONNode

  init(_ entry: BeaconEntry) throws {
    var bytes: [UInt8] = []
    entry.appendRow(to: &bytes)
    // A row holds the owner's properties one level deeper than their document does.
    row = try JSONNode(parsing: bytes, maxDepth: Limits.nesting + 1)
  }

  /// The owner's properties, under names that no other column has.
  var ownColumns: [(key: String, value: JSONNode)] {
    guard let properties = row["value"]?["properties"] else { return [] }
    return properties.members.map { name, value in
      let isTaken = Self.takenNames.contains(name.lowercased()) || name.hasPrefix(Self.prefix)
      return (isTaken ? Self.prefix + name : name, value)
    }
  }

  func write(to writer: inout JSONWriter, links: JSONValue? = nil) {
    writer.raw(#"{"type":"Feature","id":"#)
    writer.node(row["id"])
    writer.raw(#","geometry":"#)
    writer.node(row["geometry"])
    writer.raw(#","properties":"#)
    writer.object(Self.columns.lazy.map { ($0.key, $0.key) }) { write($1, to: &$0) }
    writer.bytes.removeLast()
    for (name, value) in ownColumns {
      writer.raw(",")
      writer.string(name)
      writer.raw(":")
      if value.kind == .array || value.kind == .object {
        writer.string(value.value.description)
      } else {
        writer.node(value)
      }
    }
    writer.raw("}")
    if let links {
      writer.raw(#","links":"#)
      writer.value(links)
    }
    writer.raw("}")
  }

  private func write(_ column: String, to writer: inout JSONWriter) {
    let value = row["value"]
    func heardAt(_ axis: Int) -> Double? { value?["heard_at"]?.value[axis]?.double }
    switch column {
    case "accuracy": writer.real(value?[column]?.double)
    case "heard_longitude": writer.real(heardAt(0))
    case "heard_latitude": writer.real(heardAt(1))
    case "photo": writer.value(.bool(value?[column] != nil))
    case "flags":
      let names = value?[column]?.elements.compactMap(\.string)
      writer.value(names.map { .string($0.joined(separator: " ")) } ?? .null)
    default: writer.node(value?[column])
    }
  }
}

extension JSONWriter {
  fileprivate mutating func node(_ node: JSONNode?) {
    if let node { node.appendCompact(to: &bytes) } else { raw("null") }
  }

  /// Writes 4 as `4.0`, or a client that guesses types would cut the fractions off later rows.
  fileprivate mutating func real(_ number: Double?) {
    raw((number?.description ?? "null").utf8)
  }
}
