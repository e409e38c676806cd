import Foundation

/// An offline copy on disk: a line of header, and then a line of JSON for each `Replica.Step`.
///
/// A sync appends. Each line leaves a copy that is right as of its sequence number, and one that
/// was cut short is passed over, so a process may die at any moment. Version 1 was one JSON object.
struct CopyFile: Sendable {
  private struct Header: Codable {
    var version = currentVersion
    /// Tells this file from one that has replaced it.
    var id = UUID()
    let scope: Replica.Scope
  }

  /// What this process knows of the file, by which it sees that another has written to it.
  fileprivate struct Known {
    let header: Data
    /// With and without a last line that was cut short.
    var size: Int
    var end: Int
    /// Its size when it first held a complete copy.
    var base: Int?
  }

  private static let currentVersion = 2
  private static let newline = UInt8(ascii: "\n")
  /// Ends the lines that were written at once, and so cannot be missing without damage.
  private static let seal = Data("{}".utf8)

  private let file: DurableFile
  private var known: Known?

  init(_ url: URL) {
    file = DurableFile(url)
  }

  /// How many times over it is as large as it needs to be, beyond a size that does not matter.
  var waste: Double { known.map { Double($0.end) / Double(($0.base ?? $0.end) + (32 << 10)) } ?? 0 }

  func setAside() throws -> URL { try file.setAside() }

  // MARK: Reading

  /// Nil if there is no file. A damaged one throws `MappingError` or `InvalidValue`.
  mutating func read() throws -> Replica? {
    guard FileManager.default.fileExists(atPath: file.url.path) else { return nil }
    let input = try FileHandle(forReadingFrom: file.url)
    defer { try? input.close() }
    var (replica, seen, isSealed) = (Replica?.none, Known?.none, false)
    let rest = try Self.forEachLine(of: input) { line in
      guard seen != nil else {
        guard let header = try? Mapper().decode(Header.self, from: line),
          header.version == Self.currentVersion
        else { return false }
        replica = Replica(header.scope)
        seen = Known(header: line, size: 0, end: line.count + 1)
        return true
      }
      var update = OfflineCopy.Update()
      replica?.apply(try Mapper().decode(Replica.Step.self, from: line), noting: &update)
      isSealed = isSealed || line == Self.seal
      seen?.add(line.count + 1, isComplete: replica?.syncedAt != nil)
      return true
    }
    guard var seen else { return try readWhole() }
    guard isSealed else { throw InvalidValue("the file is cut short") }
    seen.size = seen.end + rest
    known = seen
    return replica
  }

  /// Version 1, or one that is later than this library.
  private func readWhole() throws -> Replica {
    let data = try file.read() ?? Data()
    let firstLine = try? JSONNode(
      parsing: data.prefix { $0 != Self.newline }, maxDepth: Mapper.maxDepth)
    let json = try firstLine ?? JSONNode(parsing: data, maxDepth: Mapper.maxDepth)
    let version = try Mapper().decode(Int.self, from: json, at: "version")
    guard version <= Self.currentVersion else {
      throw StorageError(file: file.url, reason: "format \(version) needs a later version")
    }
    let step = try Mapper().decode(Replica.Step.self, from: json)
    guard version == 1, step.rows != nil, step.updateSeq != nil else {
      throw InvalidValue("the file is cut short")
    }
    var (replica, update) = (
      Replica(try Mapper().decode(Replica.Scope.self, from: json)), OfflineCopy.Update()
    )
    replica.apply(step, noting: &update)
    replica.isOutdated = true
    return replica
  }

  /// Until `body` returns false. Gives the length of what follows the last whole line.
  private static func forEachLine(of input: FileHandle, _ body: (Data) throws -> Bool) throws -> Int
  {
    var line = Data()
    while let piece = try input.read(upToCount: 256 << 10), !piece.isEmpty {
      for (index, part) in [UInt8](piece).split(
        separator: newline, omittingEmptySubsequences: false
      ).enumerated() {
        if index > 0 {
          guard try body(line) else { return 0 }
          line = Data()
        }
        line.append(contentsOf: part)
      }
    }
    return line.count
  }

  // MARK: Writing

  /// Replaces the file with the fewest lines that make the replica.
  mutating func write(_ replica: Replica) throws {
    try replace(replica.scope, isComplete: replica.syncedAt != nil) { write in
      try replica.forEachStep { try write(Mapper().encode($0)) }
    }
  }

  /// Replaces the file with these steps, as JSON.
  mutating func write(_ steps: [Data], of replica: Replica) throws {
    try replace(replica.scope, isComplete: replica.syncedAt != nil) { try steps.forEach($0) }
  }

  private mutating func replace(
    _ scope: Replica.Scope, isComplete: Bool, steps: ((Data) throws -> Void) throws -> Void
  ) throws {
    let (draft, header) = try (file.draft(), Mapper().encode(Header(scope: scope)))
    defer { draft.discard() }
    var size = 0
    func write(_ json: Data) throws {
      try draft.output.write(contentsOf: Self.line(json))
      size += json.count + 1
    }
    try write(header)
    try steps(write)
    try write(Self.seal)
    try draft.commit()
    known = Known(header: header, size: size, end: size, base: isComplete ? size : nil)
  }

  /// Adds steps, as JSON. False, with nothing written, unless the file is as this process left it.
  mutating func append(_ steps: [Data], isComplete: Bool) throws -> Bool {
    guard var seen = known, let output = try? FileHandle(forUpdating: file.url) else {
      return false
    }
    // It lasts until the handle closes.
    flock(output.fileDescriptor, LOCK_EX)
    defer { try? output.close() }
    guard try output.read(upToCount: seen.header.count) == seen.header,
      try output.seekToEnd() == seen.size
    else { return false }
    known = nil
    if seen.size > seen.end { try output.truncate(atOffset: UInt64(seen.end)) }
    for step in steps { try output.write(contentsOf: Self.line(step)) }
    try output.synchronize()
    seen.add(steps.reduce(0) { $0 + $1.count + 1 }, isComplete: isComplete)
    known = seen
    return true
  }

  /// In JSON a bare line break is only white space.
  private static func line(_ json: Data) -> [UInt8] {
    var bytes = [UInt8](json)
    for index in bytes.indices where bytes[index] == newline { bytes[index] = UInt8(ascii: " ") }
    return bytes + [newline]
  }
}

extension CopyFile.Known {
  fileprivate mutating func add(_ bytes: Int, isComplete: Bool) {
    end += bytes
    size = end
    if isComplete, base == nil { base = end }
  }
}
