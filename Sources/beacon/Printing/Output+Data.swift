import Arguments
import BeaconClient
import BeaconFiles
import Foundation
import LocalFiles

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

extension Output {
  /// Lends `body` the file at `path`, or standard output for nil and `-`.
  ///
  /// A file is replaced only once `body` has succeeded, so a failure never spoils the last one.
  static func writing(to path: String?, _ body: (Output) async throws -> Void) async throws {
    guard let path, path != "-" else { return try await body(.standard) }
    var existing = stat()
    let exists = stat(path, &existing) == 0
    // Such as /dev/stdout, which may lead to a file that the shell is appending to.
    var standard = stat()
    if exists, fstat(STDOUT_FILENO, &standard) == 0,
      (standard.st_dev, standard.st_ino) == (existing.st_dev, existing.st_ino)
    {
      return try await body(.standard)
    }
    if exists, existing.st_mode & S_IFMT != S_IFREG {
      let device = open(path, O_WRONLY | O_CLOEXEC)
      guard device >= 0 else { throw CommandFailure(cannot: "write", path) }
      defer { close(device) }
      return try await body(Output(descriptor: device))
    }
    let draft = try DraftFile(for: path, mode: exists ? existing.st_mode & 0o777 : 0o666)
    try await body(Output(descriptor: draft.descriptor))
    try draft.publish()
  }
}
