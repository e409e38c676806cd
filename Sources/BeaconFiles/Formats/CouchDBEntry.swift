import BeaconContract
import Foundation
import RestMapping

/// One entry of an `_all_docs` or `_bulk_docs` dump, or of a saved GeoCouch answer.
struct CouchDBEntry {
  /// Without CouchDB's own bookkeeping; nil for a document that was deleted.
  private(set) var document: JSONObject?
  private(set) var hadAttachments = false

  private static let bookkeeping: Set = [
    "_rev", "_revisions", "_revs_info", "_conflicts", "_deleted_conflicts", "_local_seq",
    "_attachments", "_deleted",
  ]

  /// Nil if the object is none of those.
  init?(_ object: JSONObject, isInBulkDocs: Bool, line: Int) throws(FileError) {
    let id = object["id"]?.string
    if isInBulkDocs || (object["_id"]?.string != nil && object["_rev"] != nil) {
      keep(object)
    } else if id != nil, let doc = object["doc"], doc == .null || doc["_id"] != nil {
      if let doc = doc.object { keep(doc) }
    } else if let id, let value = object["value"], let geometry = object["geometry"] {
      // The registry's own rows have this shape too.
      guard value["sightings"] == nil || BeaconID(id) == nil else { return nil }
      keep(Self.document(id: id, value: value, geometry: geometry))
    } else if id != nil, object["key"] != nil, object["value"]?["rev"] != nil {
      throw FileError(
        "this list holds no documents; save _all_docs with ?include_docs=true", line: line)
    } else if object["key"] == nil || object["error"] != "not_found" {
      return nil
    }
  }

  /// The member that was meant as a position, if the registry will find none in the document.
  var unreadPosition: String? {
    guard let document else { return nil }
    var unread: String?
    for key in ["loc", "geometry"] {
      guard let value = document[key], value != .null else { continue }
      let pair = value["type"] == "Point" ? value["coordinates"] : value
      if pair?[0]?.double != nil, pair?[1]?.double != nil { return nil }
      if value["type"] == "Point" || PointCell(value, header: key) != nil { unread = unread ?? key }
    }
    let axes = [["latitude", "lat"], ["longitude", "lon", "lng", "long"]]
    if axes.allSatisfy({ $0.contains { document[$0]?.double != nil } }) { return nil }
    return unread ?? axes.joined().first { document[$0]?.string?.isEmpty == false }
  }

  private mutating func keep(_ source: JSONObject) {
    guard source["_deleted"] != true else { return }
    hadAttachments = source["_attachments"] != nil
    let body = source.filter { !Self.bookkeeping.contains($0.key) }.map { ($0.key, $0.value) }
    let id = source["_id"] ?? .string(Self.fingerprint(of: JSONObject(body)))
    document = JSONObject([("_id", id)] + body)
  }

  /// A spatial row has only what the index emitted, so its point goes in beside that.
  private static func document(id: String, value: JSONValue, geometry: JSONValue) -> JSONObject {
    var document = value.object ?? (value == .null ? [:] : ["value": value])
    document["_id"] = .string(id)
    if document["geometry"] == nil, document["loc"] == nil, geometry != .null {
      document["geometry"] = geometry
    }
    return document
  }

  /// An id that is the same on every run (FNV-1a, in each direction), so that none is sent twice.
  private static func fingerprint(of body: JSONObject) -> String {
    let bytes = Array(JSONValue.object(body).description.utf8)
    return [bytes, bytes.reversed()].map { bytes in
      let hash = bytes.reduce(0xCBF2_9CE4_8422_2325 as UInt64) {
        ($0 ^ UInt64($1)) &* 0x100_0000_01B3
      }
      return withUnsafeBytes(of: hash.bigEndian) { $0.hex }
    }.joined()
  }
}
