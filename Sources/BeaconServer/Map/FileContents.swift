import BeaconContract
import BeaconFiles
import Foundation
import RestMapping

/// What the readers of `beacon import` make of a file: the reply of `POST /map/read`.
struct FileContents: Encodable, Sendable {
  struct Column: Encodable {
    let header: String
    let use: String
    let example: String?
  }

  struct Item: Encodable {
    let line: Int
    /// As text, since a browser's parser would round large numbers and reorder properties.
    let json: String
  }

  struct Omission: Encodable {
    let line: Int
    let reason: String
  }

  /// What `--column` can name.
  var fields = ImportField.usual.map(\.rawValue)
  var kind: String?
  var reason: String?
  var columns: [Column] = []
  var warnings: [String] = []
  var refused: [Omission] = []
  var repeated: [Omission] = []
  var beacons: [Item] = []
  /// Those to send with `keep_existing`.
  var additions: [Item] = []
  var sightings: [Item] = []
  /// Why the file could not be read to its end. There are then no items.
  var stopped: String?
}

extension FileContents {
  /// The registry that the items are meant for.
  struct Destination: Sendable {
    var beacon: @Sendable (BeaconID) -> Beacon? = { _ in nil }
    /// Whether exported rows are to be taken even if their beacons have been edited since.
    var isOverwritten = false
  }

  /// Holds no more than one request can then send.
  init(reading reader: FileReader, for destination: Destination) throws {
    let collector = Collector(for: destination)
    do {
      try reader.read(collector.add)
      self = collector.contents
    } catch let error as FileError {
      self = collector.contents
      (beacons, additions, sightings, stopped) = ([], [], [], error.description)
    }
  }
}

private final class Collector {
  private static let mostBytes = Limits.bodyBytes - (1 << 20)

  var contents = FileContents()
  private let mapper = Mapper()
  private var rows = 0
  private var bytes = 0
  private let destination: FileContents.Destination
  private var reconciliation = Reconciliation()

  init(for destination: FileContents.Destination) {
    self.destination = destination
  }

  func add(_ event: FileEvent) throws {
    switch event {
    case .understood(let understood):
      (contents.kind, contents.reason) = (understood.kind.rawValue, understood.reason)
      contents.columns = understood.columns.map {
        FileContents.Column(header: $0.header, use: $0.use, example: $0.example)
      }
    case .item(.beacon(var row), let line):
      if destination.isOverwritten { row.stamp = nil }
      if Reconciliation.concerns(row), let known = destination.beacon(row.id),
        let warning = reconciliation.reconcile(&row, line: line, with: known)
      {
        try warn(warning)
      }
      contents.beacons.append(try item(row, line))
    case .item(.beaconIfNew(let beacon), let line):
      contents.additions.append(try item(beacon, line))
    case .item(.sighting(let sighting), let line):
      contents.sightings.append(try item(sighting, line))
    case .item(.document, let line):
      throw FileError(
        "this is a CouchDB document; --as beacons takes those that are beacons, "
          + "and `beacon import` takes them all", line: line)
    case .refusal(let reason, let line): contents.refused.append(try omission(reason, line))
    case .repeated(let id, let line, let firstLine):
      contents.repeated.append(try omission("\(id) repeats line \(firstLine)", line))
    case .warning(let text): try warn(text)
    case .progress, .pause: break
    }
  }

  private func warn(_ text: String) throws {
    try count(text, rows: 0)
    contents.warnings.append(text)
  }

  private func item(_ value: some Encodable, _ line: Int) throws -> FileContents.Item {
    let json = String(decoding: try mapper.encode(value), as: UTF8.self)
    try count(json)
    return FileContents.Item(line: line, json: json)
  }

  private func omission(_ reason: String, _ line: Int) throws -> FileContents.Omission {
    try count(reason)
    return FileContents.Omission(line: line, reason: reason)
  }

  private func count(_ text: String, rows more: Int = 1) throws {
    rows += more
    bytes += text.utf8.count + 1
    guard rows <= Limits.batchItems else {
      throw APIError.beyondThePage("has more than \(Limits.batchItems) rows")
    }
    guard bytes <= Self.mostBytes else {
      throw APIError.beyondThePage("holds more than \(Self.mostBytes >> 20) MiB of records")
    }
  }
}
