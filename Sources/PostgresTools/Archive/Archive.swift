import Foundation
import Postgres

/// A file in `pg_dump`'s custom format, read with `pg_restore`.
///
/// Only its rows and sequence values are taken. The settings and schema names around them would tie
/// it to the version and layout of the database that it came from.
package struct Archive: Sendable {
  enum Piece {
    case table(String, columns: String)
    /// One line in the text format of `COPY`, with its ending.
    case row(UnsafeRawBufferPointer)
    case endOfTable
    case sequence(String, state: String)
  }

  private let file: Descriptor

  /// Opens a file. What cannot be read twice, such as a pipe, is first copied to `TMPDIR`.
  package init(path: String) throws {
    let source =
      path == "-" ? Descriptor(owning: dup(STDIN_FILENO)) : try Descriptor(path, O_RDONLY)
    if lseek(source.number, 0, SEEK_CUR) == 0 {
      file = source
    } else {
      file = try .temporary()
      let reader = FileHandle(fileDescriptor: source.number)
      while let bytes = try reader.read(upToCount: 1 << 20), !bytes.isEmpty {
        try file.write(bytes)
      }
      withExtendedLifetime(source) {}
    }
    var start = [UInt8](repeating: 0, count: 5)
    guard pread(file.number, &start, start.count, 0) >= 0 else {
      throw PostgresError.system("read \(path)")
    }
    guard start.elementsEqual("PGDMP".utf8) else {
      throw PostgresError(
        start.starts(with: [0x1F, 0x8B])
          ? "the file is compressed with gzip; unpack it first"
          : "the file is not a backup, which is in pg_dump's custom format")
    }
  }

  package func rowCount(of table: String) throws -> Int {
    var count = 0
    try read(only: table) { if case .row = $0 { count += 1 } }
    return count
  }

  func read(only table: String? = nil, _ body: (Piece) throws -> Void) throws {
    file.rewind()
    let (script, program) = try startReading(table.map { ["--table=\($0)"] } ?? [])
    let tableStart = /COPY .+\.(\w+) (\([\w", ]+\)) FROM stdin;\n/
    let sequence = /SELECT pg_catalog\.setval\('.+\.(\w+)', (\d+, \w+)\);\n/
    var isInTable = false
    try script.forEachLine { line in
      if isInTable {
        isInTable = line.count != 3 || !line.starts(with: "\\.".utf8)
        return try body(isInTable ? .row(line) : .endOfTable)
      }
      let text = String(decoding: line, as: UTF8.self)
      if let match = text.wholeMatch(of: tableStart) {
        isInTable = true
        try body(.table(String(match.1), columns: String(match.2)))
      } else if let match = text.wholeMatch(of: sequence) {
        try body(.sequence(String(match.1), state: String(match.2)))
      }
    }
    try program.finish()
  }

  /// The newest `pg_restore` reads the archives of every earlier version.
  private func startReading(_ selection: [String]) throws -> (Descriptor, ClientProgram) {
    let pipe = try Descriptor.pipe()
    let program = try ClientProgram(
      PostgresPrograms.find("pg_restore"), ["--data-only", "--file=-"] + selection, input: file,
      output: pipe.writing)
    return (pipe.reading, program)
  }
}
