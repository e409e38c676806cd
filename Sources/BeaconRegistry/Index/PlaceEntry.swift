import RestMapping
import SpatialIndex

/// A document in the index that is not a beacon, with its row already rendered.
final class PlaceEntry: Indexable, Keyed {
  let key: DocumentID
  let point: Point
  let row: [UInt8]

  /// Nil for a document with no point.
  init?(_ id: DocumentID, _ content: Change.Content?) throws {
    guard !id.isDesign, case .plain(let body) = content else { return nil }
    let fields = try body.parsed()
    guard let position = Position(in: fields) else { return nil }
    key = id
    point = position.point

    var pair = JSONWriter()
    pair.number(point.x)
    pair.raw(",")
    pair.number(point.y)
    var writer = JSONWriter()
    writer.raw(#"{"id":"#)
    writer.string(key.text)
    writer.raw(#","bbox":["#)
    writer.raw(pair.bytes + ",".utf8 + pair.bytes)
    writer.raw(#"],"geometry":{"type":"Point","coordinates":["#)
    writer.raw(pair.bytes)
    writer.raw(#"]},"value":"#)
    // The row's geometry stands for `loc` or `geometry`; apps still expect their own two numbers.
    writer.object(fields.members.filter { position.fields != [$0.key] })
    writer.raw("}")
    // A copy has no spare capacity.
    row = writer.bytes.map { $0 }
  }

  static func prefetch(_ address: UnsafeRawPointer) { BeaconEntry.prefetch(address) }
  static func == (first: PlaceEntry, second: PlaceEntry) -> Bool { first.key == second.key }
  static func < (first: PlaceEntry, second: PlaceEntry) -> Bool { first.key < second.key }
}
