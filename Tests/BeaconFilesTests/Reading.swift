import BeaconContract
import BeaconFiles
import Foundation
import Gzip
import RestMapping
import TestSupport

/// The UUID that `§` stands for in the tests' files and results.
let fleet = "00112233-4455-6677-8899-aabbccddeeff"

func zip(_ files: [(name: String, text: String)], isStored: Bool = false) -> [UInt8] {
  let contents = files.map { ($0.name, Array(Reading.expanded($0.text).utf8)) }
  return zipArchive(of: contents, isStored: isStored) { Array(Gzip.compress($0)) }
}

/// Everything that reading a file gave, with each item as a short line of text.
struct Reading {
  static let modified = Date(timeIntervalSince1970: 1_700_000_000)

  private(set) var events: [FileEvent] = []
  private(set) var failure: String?

  init(_ text: String, _ configure: (inout ReadingOptions) throws -> Void = { _ in }) throws {
    try self.init(bytes: Array(Self.expanded(text).utf8), configure)
  }

  init(bytes: [UInt8], _ configure: (inout ReadingOptions) throws -> Void = { _ in }) throws {
    let folder = try TemporaryDirectory()
    let path = folder["file"].path
    try Data(bytes).write(to: folder["file"])
    try FileManager.default.setAttributes([.modificationDate: Self.modified], ofItemAtPath: path)
    var options = ReadingOptions()
    try configure(&options)
    self = withExtendedLifetime(folder) { Reading(.path(path), options: options) }
  }

  init(_ source: FileReader.Source, options: ReadingOptions = ReadingOptions()) {
    var events: [FileEvent] = []
    do {
      try FileReader(source, options: options).read { events.append($0) }
    } catch {
      failure = "\(error)"
    }
    self.events = events
  }

  static func expanded(_ text: String) -> String { text.replacingOccurrences(of: "§", with: fleet) }

  var items: [FileEvent.Item] {
    events.compactMap { if case .item(let item, _) = $0 { item } else { nil } }
  }

  var warnings: String {
    events.compactMap { if case .warning(let text) = $0 { text } else { nil } }
      .joined(separator: "\n")
  }

  /// Items, refusals and the failure, if any.
  var summary: [String] { lines.map(\.text) + (failure.map { ["stopped: \($0)"] } ?? []) }
  var numbered: [String] { lines.map { "\($0.number) \($0.text)" } }

  private var lines: [(number: Int, text: String)] {
    events.compactMap { event -> (Int, String)? in
      switch event {
      case .item(let item, let line): (line, Self.describe(item))
      case .refusal(let reason, let line): (line, "refused: \(reason)")
      case .repeated(let id, let line, let first): (line, "\(id) repeats line \(first)")
      default: nil
      }
    }.map { ($0, $1.replacingOccurrences(of: fleet, with: "§")) }
  }

  private static func describe(_ item: FileEvent.Item) -> String {
    func place(_ point: Coordinate?) -> String? { point.map { "@\($0.latitude),\($0.longitude)" } }
    let parts: [String?]
    switch item {
    case .sighting(let heard):
      parts = [
        "heard \(heard.beacon)", heard.point.map { "x\($0.x) y\($0.y)" } ?? place(heard.coordinate),
        heard.venue.map { "in \($0)" }, heard.floor.map { "floor \($0)" },
        heard.accuracy.map { "±\($0)" },
        heard.rssi.map { "\($0)dBm" }, heard.txPower.map { "tx\($0)" },
        heard.observedAt.flatMap { $0 == modified ? nil : ISO8601.string(from: $0) },
        heard.mac?.description, heard.battery.map { "\($0)%" }, heard.voltage.map { "\($0)V" },
        heard.name,
      ]
    case .beacon(let beacon), .beaconIfNew(let beacon):
      let edit = beacon.edit
      parts = [
        item == .beacon(beacon) ? nil : "new", "\(beacon.id)", edit.name.value,
        place(edit.coordinate.value), edit.point.map { "x\($0.x) y\($0.y)" },
        edit.venue.value.map { "in \($0)" }, edit.floor.value.map { "floor \($0)" },
        edit.status.value?.rawValue, edit.properties.value.map { JSONValue.object($0).description },
      ]
    case .document(let document):
      parts = [JSONValue.object(document).description]
    }
    return parts.compactMap { $0 }.joined(separator: " ")
  }
}
