package import BeaconContract
import Foundation
import RestMapping

/// A list of gateways' records: CSV with a header, GeoJSON, or the registry's own JSON.
package struct GatewayFile {
  package struct Entry {
    /// Such as `line 3`.
    package let place: String
    package let record: Result<(id: String, edit: GatewayEdit), InvalidValue>
  }

  private typealias Cells = [(header: String, text: String)]

  private static let spellings = [
    "id": ["id", "gateway", "gatewayid", "mac", "macaddress", "gatewaymac"],
    "name": ["name"], "latitude": ["latitude", "lat"],
    "longitude": ["longitude", "lon", "lng", "long"], "x": ["x"], "y": ["y"], "venue": ["venue"],
    "floor": ["floor", "level"], "derived": ["lastseen", "online"],
  ]
  private static let sizeLimit = 16 << 20

  package private(set) var entries: [Entry] = []
  /// Those that no field of a gateway takes.
  package private(set) var unusedColumns: Set<String> = []

  package init(_ source: FileReader.Source) throws {
    let input = try Input(source)
    let bytes = try input.bytes(onProgress: { _ in }, onPause: {})
    let stream = try TextDecoder.text(of: bytes, in: nil, report: Report { _ in })
    var text: [UInt8] = []
    while let chunk = try withExtendedLifetime(input, { try stream.next() }) {
      text += chunk
      guard text.count <= Self.sizeLimit else {
        throw FileError("the file is larger than the limit of \(Self.sizeLimit >> 20) MiB")
      }
    }
    guard let first = text.first(where: { !$0.isSpace }) else {
      throw FileError("the file is empty")
    }
    try "{[".utf8.contains(first) ? readJSON(text) : readTable(Cursor(ByteStream(text)))
  }

  private mutating func readTable(_ cursor: Cursor) throws {
    try cursor.skip(while: \.isSpace)
    let readings = try DelimitedText.all.map { ($0, try $0.peek(1, at: cursor).first ?? []) }
    guard let (format, headers) = readings.max(by: { $0.1.count < $1.1.count }),
      headers.contains(where: { Self.field($0) == "id" })
    else { throw FileError("found no header with a column id, gateway or mac", line: cursor.line) }
    _ = try format.read(cursor)
    var line = cursor.line
    while let record = try format.read(cursor) {
      defer { line = cursor.line }
      switch record {
      case .unreadable(let reason): refuse(reason, at: "line \(line)")
      case .cells(let cells) where cells.allSatisfy(\.trimmed.isEmpty): continue
      case .cells(let cells) where !cells.dropFirst(headers.count).allSatisfy(\.isEmpty):
        refuse(
          "the row has \(cells.count) cells and the header \(headers.count)", at: "line \(line)")
      case .cells(let cells):
        add(zip(headers, cells).map { ($0, SpreadsheetText.unguarded($1)) }, at: "line \(line)")
      }
    }
  }

  private mutating func readJSON(_ text: [UInt8]) throws {
    let root: JSONValue
    do {
      root = try JSONNode(parsing: text).value
    } catch {
      throw FileError("this is not usable JSON: \(error)")
    }
    guard let items = root.array ?? (root["features"] ?? root["gateways"])?.array else {
      throw FileError("found no list of features or gateways")
    }
    for (index, item) in items.enumerated() {
      let place = "item \(index + 1)"
      var members = (item["properties"] ?? item).object ?? [:]
      if !members.contains(where: { Self.field($0.key) == "id" }) { members["id"] = item["id"] }
      if let geometry = item["geometry"], geometry != .null {
        guard geometry["type"]?.string == "Point" else {
          refuse("its geometry is not a Point", at: place)
          continue
        }
        members["longitude"] = geometry["coordinates"]?[0]
        members["latitude"] = geometry["coordinates"]?[1]
      }
      let given = members.filter { $0.value != .null }
      add(given.map { ($0.key, $0.value.string ?? $0.value.description) }, at: place)
    }
  }

  private static func field(_ header: String) -> String? {
    spellings.first { $0.value.contains(word(header)) }?.key
  }

  private static func word(_ header: String) -> String { header.lowercased().filter(\.isLetter) }

  private mutating func refuse(_ reason: String, at place: String) {
    entries.append(Entry(place: place, record: .failure(InvalidValue(reason))))
  }

  /// A blank cell leaves its field as it is.
  private mutating func add(_ cells: Cells, at place: String) {
    let filled = cells.filter { !$0.text.trimmed.isEmpty }
    unusedColumns.formUnion(filled.map(\.header).filter { Self.field($0) == nil })
    func text(_ field: String) -> String? {
      (Self.spellings[field] ?? []).compactMap { spelling in
        filled.first { Self.word($0.header) == spelling }?.text.trimmed
      }.first
    }
    func number(_ field: String, _ read: (String) -> Double?) throws(InvalidValue) -> Double? {
      guard let text = text(field) else { return nil }
      guard let number = read(text) else {
        throw InvalidValue("\(field) \(text.quoted) is not a number")
      }
      return number
    }
    func change(_ field: String) -> BeaconEdit.Change<String> {
      text(field).map { .set($0) } ?? .keep
    }
    let record = Result<(id: String, edit: GatewayEdit), any Error> {
      let coordinate = try Coordinate(
        optionalLongitude: number("longitude") { NumberCell.degrees($0, of: .longitude) },
        latitude: number("latitude") { NumberCell.degrees($0, of: .latitude) })
      let point = try PlanPoint(
        optionalX: number("x", NumberCell.decimal), y: number("y", NumberCell.decimal))
      let edit = GatewayEdit(
        name: change("name"), coordinate: coordinate.map { .set($0) } ?? .keep, point: point,
        venue: change("venue"), floor: change("floor"))
      return (try Gateway.id(spelled: text("id") ?? ""), edit)
    }
    entries.append(Entry(place: place, record: record.mapError { InvalidValue("\($0)") }))
  }
}
