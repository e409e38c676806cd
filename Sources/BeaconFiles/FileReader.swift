package import BeaconContract
package import Foundation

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
    let input = try Input(source, checkpoint: options.checkpoint)
    let times = TimeReader(order: options.dateOrder, zone: options.timeZone)
    times.searchForOrder = { try dateOrder(anywhereIn: input) }
    try read(
      input, times: times, searchForHexadecimal: { try refuseHexadecimal(anywhereIn: input) },
      receive)
  }

  private func read(
    _ input: Input, times: TimeReader, searchForHexadecimal: @escaping () throws -> Void = {},
    _ receive: @escaping (FileEvent) throws -> Void
  ) throws {
    let report = Report(receive)
    let rows = RowReader(options: options, times: times, modified: input.modified, report: report)
    rows.searchForHexadecimal = searchForHexadecimal
    do {
      try read(input, into: rows, report: report)
    } catch let error as DamagedFile {
      // The rows before the damage count the same however few they are.
      try rows.endSample()
      throw FileError(error.cause, line: error.line)
    }
    try rows.finish()
  }

  private func read(_ input: Input, into rows: RowReader, report: Report) throws {
    let vocabulary = Vocabulary(mapping: options.columns, isInPixels: options.isInPixels)
    func progress(_ fraction: Double) throws { try report.send(.progress(fraction)) }
    let archive = try input.isArchive ? ZipArchive(input, onProgress: progress) : nil
    let sheets = SheetChoice(vocabulary: vocabulary, options: options, report: report)
    if let archive, let workbook = try sheets.workbook(in: archive) {
      return try sheets.read(workbook, into: rows)
    }
    guard options.sheet == nil else { throw FileError("--sheet is for .xlsx and .ods workbooks") }
    let bytes = try archive?.table() ?? input.bytes(onProgress: progress, onPause: rows.pause)
    let cursor = Cursor(try TextDecoder.text(of: bytes, in: options.encoding, report: report))
    let records = RecordFinder(vocabulary: vocabulary, options: options, rows: rows)
    switch try Format(detectingIn: cursor, vocabulary: vocabulary, options: options) {
    case .empty: throw FileError("the file is empty")
    case .table(let table, let text):
      try table.read(into: rows, hasEdge: true) {
        let line = cursor.line
        return try text.read(cursor).map { (line, $0) }
      }
    case .json: try records.readDocument(cursor)
    case .lines: try records.readLines(cursor)
    case .xml: try XMLFormats(cursor).read(into: records)
    }
  }

  /// Reads a regular file once more, up to the first date that can be read in one order only.
  private func dateOrder(anywhereIn input: Input) throws -> ReadingOptions.DateOrder? {
    struct Found: Error {}
    guard input.modified != nil else { return nil }
    let times = TimeReader(learningIn: options.timeZone)
    try? read(input, times: times) { _ in if times.order != nil { throw Found() } }
    return times.order
  }

  /// Reads a regular file once more, so that it is refused before any of it has been sent.
  private func refuseHexadecimal(anywhereIn input: Input) throws {
    guard input.modified != nil else { return }
    do {
      try read(input, times: TimeReader(learningIn: options.timeZone)) { _ in }
    } catch let error as FileError {
      if error.doubtsEarlierRows { throw error }
    }
  }
}

/// What a user can say about a file that its content leaves open.
package struct ReadingOptions: Sendable {
  package enum Kind: String, CaseIterable, Sendable { case sightings, beacons }

  package enum DateOrder: String, CaseIterable, Sendable {
    case dayFirst = "day-first"
    case monthFirst = "month-first"
  }

  /// Decided by content when nil.
  package var kind: Kind?
  /// The header that holds a field. An empty one says that none does.
  package var columns: [ImportField: String] = [:]
  /// Where a gateway stands, for sightings that have no position.
  package var position: Coordinate?
  /// For rows that have only a major and a minor.
  package var uuid: UUID?
  /// For rows that have none.
  package var major: UInt16?
  package var minor: UInt16?
  /// For rows that name none.
  package var venue: String?
  package var floor: String?
  /// Whether `x` and `y` are pixels of the floor's plan, and not the venue's metres.
  package var isInPixels = false
  /// Asks the registry, if there is one. It is called once, and only if a venue is named.
  package var venues: (@Sendable () throws -> [Venue])?
  /// For a scanner's log: sightings are left at 0,0, and unchecked, and none is given a time.
  package var ignoresPositions = false
  /// Whether majors and minors are.
  package var isHexadecimal = false
  /// The columns of a table that has no header.
  package var header: [String]?
  package var sheet: String?
  package var encoding: TextEncoding?
  package var dateOrder: DateOrder?
  /// For times that name no zone; UTC when nil.
  package var timeZone: TimeZone?
  package var swapsCoordinates = false
  /// Whether beacons that the registry has already are to stay as they are.
  package var keepsExisting = false
  /// Called often, with how many more bytes have been unpacked. It throws to stop the reading.
  package var checkpoint: @Sendable (Int) throws -> Void = { _ in }

  package init() {}

  /// The parts of an identity that the file must give.
  var unsaid: [ImportField] {
    zip(ImportField.identity, [uuid == nil, major == nil, minor == nil]).filter(\.1).map(\.0)
  }
}

extension TimeZone {
  package static let expectation =
    "expected a zone such as Europe/Warsaw, or an offset such as +01:00"

  package init?(named name: String) {
    self.init(identifier: name.hasPrefix("+") || name.hasPrefix("-") ? "GMT" + name : name)
  }
}
