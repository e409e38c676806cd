import BeaconContract
import Foundation
import RestMapping

/// OpenStreetMap's `.osm` and Apple's property lists, each read as the JSON that says the same.
struct XMLFormats {
  private let xml: XMLReader

  init(_ cursor: Cursor) throws {
    try cursor.skip(while: \.isSpace)
    xml = XMLReader(ByteStream(cursor.readChunk), line: cursor.line, encoding: "UTF-8")
  }

  func read(into records: RecordFinder) throws {
    let root = try xml.nextElement()
    switch root?.name {
    case "osm": try readNodes(into: records)
    case "plist": try records.readDocument(Cursor(propertyListAsJSON()))
    default:
      throw FileError(
        "this is XML or HTML, of which only OpenStreetMap's .osm and property lists are read; "
          + "save a spreadsheet as .xlsx, .ods or CSV")
    }
  }

  /// Gives each node the shape that Overpass gives it.
  private func readNodes(into records: RecordFinder) throws {
    while let node = try xml.nextElement() {
      guard node.name == "node" else { continue }
      var tags = JSONObject()
      while let tag = try xml.nextElement(in: node) {
        guard let key = tag["k"], tags.count < 1_000 else { continue }
        tags[key] = tag["v"].map(JSONValue.string)
      }
      // An editor keeps a deleted node in its file until that is uploaded.
      guard !tags.isEmpty, node["action"] != "delete" else { continue }
      var object: JSONObject = ["type": "node"]
      for key in ["id", "lat", "lon"] { object[key] = node[key].map(JSONValue.init(numeric:)) }
      object["tags"] = .object(tags)
      try records.add(object, line: node.line)
    }
    try records.finish()
  }

  /// Keeps each value on its line, so that messages name the file's own.
  private func propertyListAsJSON() -> ByteStream {
    var (closers, line) = ([String](), 1)
    return ByteStream {
      guard let event = try xml.next() else { return nil }
      guard case .start(let element) = event else {
        guard case .end = event else { return [] }
        return Array((closers.popLast() ?? "").utf8)
      }
      var json = String(repeating: "\n", count: max(0, element.line - line))
      line = max(line, element.line)
      switch element.name {
      case "dict", "array":
        json += element.name == "dict" ? "{" : "["
        closers.append(element.name == "dict" ? "}," : "],")
      case "key": json += JSONValue.string(try xml.text(in: element)).description + ":"
      default: json += try scalar(element).description + ","
      }
      return Array(json.utf8)
    }
  }

  private func scalar(_ element: XMLReader.Element) throws -> JSONValue {
    let text = try xml.text(in: element)
    return switch element.name {
    case "true", "false": .bool(element.name == "true")
    case "integer", "real": JSONValue(numeric: text.trimmed)
    default: .string(text)
    }
  }
}

extension JSONValue {
  fileprivate init(numeric text: String) {
    self = JSONNumber(text).map(JSONValue.number) ?? .string(text)
  }
}
