import Foundation
import RestMapping

/// Reads the nodes of an `.osm` file into the shape that Overpass gives them in JSON.
///
/// That takes only tags and their attributes, so no entity is ever expanded or fetched.
struct OpenStreetMapXML {
  private struct Tag {
    var name: String
    var attributes: [String: String] = [:]
    var isEmpty = false
    let line: Int
  }

  let cursor: Cursor

  func read(into records: RecordFinder) throws {
    guard try nextTag()?.name == "osm" else {
      throw FileError("this is XML or HTML, of which only OpenStreetMap's .osm is read")
    }
    while let node = try nextTag() {
      if node.name == "/osm" { return try records.finish() }
      guard node.name == "node", !node.isEmpty else { continue }
      var tags = JSONObject()
      while let tag = try nextTag(), tag.name != "/node" {
        guard let key = tag.attributes["k"], tags.count < 1_000 else { continue }
        tags[key] = tag.attributes["v"].map(JSONValue.string)
      }
      // An editor keeps a deleted node in its file until that is uploaded.
      guard node.attributes["action"] != "delete" else { continue }
      var object: JSONObject = ["type": "node"]
      for key in ["id", "lat", "lon"] {
        object[key] = node.attributes[key].map {
          JSONNumber($0).map(JSONValue.number) ?? .string($0)
        }
      }
      object["tags"] = .object(tags)
      try records.add(object, line: node.line)
    }
    throw DamagedFile(cause: "the file ends before </osm>", line: cursor.line)
  }

  private func nextTag() throws -> Tag? {
    while true {
      try cursor.skip { $0.scalar != "<" }
      guard try cursor.next() != nil else { return nil }
      let line = cursor.line
      let name = try text { $0.isSpace || $0.scalar == ">" }
      if name.hasPrefix("!--") {
        try skipComment(after: name)
      } else if name.hasPrefix("?") || name.hasPrefix("!") {
        try cursor.skip { $0.scalar != ">" }
      } else {
        return try attributes(of: Tag(name: name, line: line))
      }
    }
  }

  private func attributes(of tag: Tag) throws -> Tag {
    var tag = tag
    while tag.attributes.count < 1_000 {
      let key = try text { $0.scalar == "=" || $0.scalar == ">" }.trimmed
      guard try cursor.next()?.scalar == "=" else {
        tag.isEmpty = key.hasSuffix("/")
        return tag
      }
      try cursor.skip(while: \.isSpace)
      guard let mark = try cursor.next(), mark == .quote || mark.scalar == "'" else { break }
      tag.attributes[key] = unescaped(try text { $0 == mark })
      try cursor.next()
    }
    throw DamagedFile(cause: "not XML: a tag's attributes are malformed", line: tag.line)
  }

  private func skipComment(after start: String) throws {
    var last = Array(start.utf8.dropFirst(3).suffix(3))
    while !last.elementsEqual("-->".utf8), let byte = try cursor.next() {
      last = last.suffix(2) + [byte]
    }
  }

  private func text(until isEnd: (UInt8) -> Bool) throws -> String {
    var bytes: [UInt8] = []
    while let byte = try cursor.peek(), !isEnd(byte) {
      guard bytes.count < 1 << 16 else {
        throw DamagedFile(cause: "not XML: a tag is never closed", line: cursor.line)
      }
      bytes.append(byte)
      try cursor.next()
    }
    return String(decoding: cursor.utf8(bytes), as: UTF8.self)
  }

  private func unescaped(_ text: String) -> String {
    let named = ["amp": "&", "lt": "<", "gt": ">", "quot": "\"", "apos": "'"]
    let parts = text.components(separatedBy: "&")
    return parts.dropFirst().reduce(into: parts[0]) { result, part in
      let name = String(part.prefix { $0 != ";" })
      let code =
        name.hasPrefix("#x") ? UInt32(name.dropFirst(2), radix: 16) : UInt32(name.dropFirst())
      let meaning = named[name] ?? code.flatMap(Unicode.Scalar.init).map { String($0) }
      result += meaning.map { $0 + part.dropFirst(name.count + 1) } ?? "&" + part
    }
  }
}
