import Arguments
import BeaconClient
import BeaconFiles
import Foundation

/// Something that can be listed in every format.
protocol Record: Encodable, Sendable {
  /// The name of the list in JSON.
  static var listName: String { get }
  static var columns: [Table.Column] { get }
  /// The columns of CSV. All but `latitude` and `longitude` are also GeoJSON's properties.
  static var fieldNames: [String] { get }

  var cells: [String?] { get }
  var fields: [JSONValue?] { get }
  var position: Coordinate? { get }
}

/// Prints records as they arrive.
struct RecordPrinter<Item: Record> {
  private struct Feature: Encodable {
    private enum CodingKeys: CodingKey { case type, geometry, properties }

    let item: Item

    func encode(to encoder: any Encoder) throws {
      let fields = zip(Item.fieldNames, item.fields).compactMap { name, value in
        ["latitude", "longitude"].contains(name) ? nil : value.map { (name, $0) }
      }
      var feature = encoder.container(keyedBy: CodingKeys.self)
      try feature.encode("Feature", forKey: .type)
      try feature.encode(item.position.map(Geometry.init), forKey: .geometry)
      try feature.encode(JSONObject(fields), forKey: .properties)
    }
  }

  private let format: ListFormat
  private var table = Table(Item.columns)
  private(set) var count = 0
  /// For every format but the table.
  var output = Output.standard

  init(_ format: ListFormat) {
    self.format = format
  }

  static func print(_ items: [Item], as format: ListFormat) throws {
    var printer = Self(format)
    for item in items { try printer.add(item) }
    try printer.finish()
  }

  mutating func add(_ item: Item) throws {
    defer { count += 1 }
    let lead = count == 0 ? beginning : format == .csv ? "" : ",\n"
    switch format {
    case .table: try table.add([item.cells])
    case .csv: try write(lead + SpreadsheetText.line(item.fields.map(Self.cell)))
    case .json: try write(lead + item.asJSON())
    case .geojson: try write(lead + Feature(item: item).asJSON())
    }
  }

  /// - Parameter members: More for the object that holds the list, starting with a comma.
  mutating func finish(members: String = "") throws {
    guard format != .table else { return try table.finish() }
    let ending = format == .csv ? "" : "\(count == 0 ? "" : "\n")]\(members)}\n"
    try write((count == 0 ? beginning : "") + ending)
  }

  private var beginning: String {
    switch format {
    case .table: ""
    case .csv: SpreadsheetText.line(Item.fieldNames)
    case .json: "{\"\(Item.listName)\":[\n"
    case .geojson: "{\"type\":\"FeatureCollection\",\"features\":[\n"
    }
  }

  private static func cell(_ value: JSONValue?) -> String {
    value?.string.map(SpreadsheetText.guarded) ?? value?.description ?? ""
  }

  private func write(_ text: String) throws {
    try output.writeData(Array(text.utf8))
  }
}

extension Int {
  var asField: JSONValue { .number(JSONNumber(self)) }
}

extension Double {
  var asField: JSONValue { .number(JSONNumber(self)) }
}

extension String {
  var asField: JSONValue { .string(self) }
}

extension BeaconID {
  /// `uuid`, `major` and `minor`.
  var asFields: [JSONValue?] { [uuid.lowercased.asField, Int(major).asField, Int(minor).asField] }
}
