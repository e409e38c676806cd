import Arguments
import BeaconClient
import BeaconFiles
import Foundation

extension Output {
  /// Writes the bytes of a file as they are, except that on a terminal they cannot steer it.
  func writeData(_ bytes: [UInt8]) throws {
    guard isTerminal else { return try write(bytes) }
    let lines = bytes.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false).map {
      String(decoding: $0.last == UInt8(ascii: "\r") ? $0.dropLast() : $0, as: UTF8.self)
    }
    try write(lines.map(\.terminalSafe).joined(separator: "\n"))
  }

  /// Writes a value as one line of JSON.
  func printJSON(_ value: some Encodable) throws {
    try print(value.asJSON())
  }
}

extension Encodable {
  /// JSON on one line, with whatever could steer a terminal escaped.
  func asJSON() throws -> String {
    BeaconWriter.escapingControls(in: String(decoding: try Mapper().encode(self), as: UTF8.self))
  }
}

/// How to print what is not a list of beacons.
struct PlainFormatOptions: OptionGroup {
  enum Format: String, CaseIterable, ArgumentValue { case table, json }

  @Option("format", "How to print the result.", short: "f") var format = Format.table

  /// Prints the value as JSON, or else calls `table`.
  func print(_ value: some Encodable, table: () throws -> Void) throws {
    try format == .json ? Output.standard.printJSON(value) : table()
  }
}
