package import BeaconContract
package import RestMapping

/// What reading a file yields, in the file's order. Lines count from 1.
package enum FileEvent: Equatable, Sendable {
  /// How the rows are read. It comes before the first of them.
  case understood(Understanding)
  case item(Item, line: Int)
  case refusal(String, line: Int)
  /// A beacon that an earlier line has already given. Only that first row counts.
  case repeated(BeaconID, line: Int, firstLine: Int)
  case warning(String)
  /// The part of a regular file that has been read, from 0 to 1.
  case progress(Double)
  /// A pipe has nothing more for now, so what came should not wait for more.
  case pause

  package enum Item: Equatable, Sendable {
    case sighting(Sighting)
    case beacon(Registration)
    /// A beacon that must not replace an edit, such as one made of a CouchDB document.
    case beaconIfNew(Registration)
    /// A CouchDB document, with an `_id` and without a `_rev`.
    case document(JSONObject)
  }
}

/// What a file was taken to hold, and what became of each column.
package struct Understanding: Equatable, Sendable {
  package struct Column: Equatable, Sendable {
    package let header: String
    /// A field's name, `property` or `ignored`.
    package let use: String
    package let example: String?
  }

  package let kind: ReadingOptions.Kind
  /// Why it is that kind, to follow the word "because".
  package let reason: String
  package let columns: [Column]
}

/// Why a file cannot be read any further.
package struct FileError: Error, Equatable, CustomStringConvertible {
  package let description: String
  /// Whether the rows before it may have been misread, and are better not sent.
  package var doubtsEarlierRows = false

  package init(_ cause: String, line: Int? = nil) {
    description = line.map { "line \($0): \(cause)" } ?? cause
  }
}

/// Input that stops making sense part of the way through.
struct DamagedFile: Error {
  let cause: String
  var line: Int?
}

/// Passes events on, and keeps warnings from repeating.
final class Report {
  private let receive: (FileEvent) throws -> Void
  private var topics: Set<String> = []
  private var cases: [String: Set<String>] = [:]

  init(_ receive: @escaping (FileEvent) throws -> Void) {
    self.receive = receive
  }

  func send(_ event: FileEvent) throws {
    try receive(event)
  }

  /// Gives only the first warning about each topic.
  func warn(_ text: @autoclosure () -> String, about topic: String? = nil) throws {
    if topics.insert(topic ?? text()).inserted { try receive(.warning(text())) }
  }

  /// Warns once of each case of a topic, up to a number that keeps output and memory small.
  func warn(_ text: @autoclosure () -> String, of name: String, among topic: String) throws {
    let name = String(name.unicodeScalars.prefix(100))
    guard cases[topic]?.contains(name) != true else { return }
    guard cases[topic]?.count ?? 0 < 20 else {
      return try warn("there are more \(topic), which are not listed")
    }
    cases[topic, default: []].insert(name)
    try receive(.warning(text()))
  }
}
