import BeaconContract
import Foundation

/// Reads beacons, sightings or CouchDB documents from any file that `docs/import.md` describes.
///
/// It blocks while it waits for input, so give it a thread of its own.
package struct FileReader: Sendable {
  package enum Source: Sendable {
    case path(String)
    /// Open already, as standard input is.
    case descriptor(Int32)
    /// Gives the next bytes each time it is called, and nil at the end.
    case chunks(@Sendable () throws -> [UInt8]?)
  }

  private let source: Source
  private let options: ReadingOptions

  package init(_ source: Source, options: ReadingOptions = ReadingOptions()) {
    self.source = source
    self.options = options
  }

  /// Hands over each event as soon as it is known. Throws `FileError`, or what `receive` throws.
  package func read(_ receive: @escaping (FileEvent) throws -> Void) throws {
    let input = try Input(source)
    let times = TimeReader(order: options.dateOrder, zone: options.timeZone)
    times.searchForOrder = { try dateOrder(anywhereIn: input) }
    try read(input, times: times, receive)
  }

  private func read(
    _ input: Input, times: TimeReader, _ receive: @escaping (FileEvent) throws -> Void
  ) throws {
    let report = Report(receive)
    let rows = RowReader(options: options, times: times, modified: input.modified, report: report)
    let bytes = try input.bytes {
      try report.send(.progress($0))
    } onPause: {
      try rows.endSample()
      try report.send(.pause)
    }
    let cursor = Cursor(try bytes.asUTF8())
    let vocabulary = Vocabulary(mapping: options.columns)
    let records = RecordFinder(vocabulary: vocabulary, options: options, rows: rows)
    do {
      switch try Format(detectingIn: cursor, vocabulary: vocabulary) {
      case .empty: throw FileError("the file is empty")
      case .table(let table): try table.read(cursor, into: rows)
      case .json: try records.readDocument(cursor)
      case .jsonLines: try records.readLines(cursor)
      case .openStreetMap: try OpenStreetMapXML(cursor: cursor).read(into: records)
      }
    } catch let error as DamagedFile {
      // The rows before the damage count the same however few they are.
      try rows.endSample()
      throw FileError(error.cause, line: error.line)
    }
    try rows.finish()
    if cursor.hasMetWindows1252 {
      try report.warn("the text is not UTF-8, so it was read as Windows-1252")
    }
  }

  /// Reads a regular file once more, up to the first date that can be read in one order only.
  private func dateOrder(anywhereIn input: Input) throws -> ReadingOptions.DateOrder? {
    struct Found: Error {}
    guard input.modified != nil else { return nil }
    let times = TimeReader(order: nil, zone: options.timeZone)
    times.isOnlyLearning = true
    try? read(input, times: times) { _ in if times.order != nil { throw Found() } }
    return times.order
  }
}

/// Input that stops making sense part of the way through.
struct DamagedFile: Error {
  let cause: String
  var line: Int?
}
