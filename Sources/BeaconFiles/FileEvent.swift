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

  package init(_ cause: String, line: Int? = nil) {
    description = line.map { "line \($0): \(cause)" } ?? cause
  }
}
