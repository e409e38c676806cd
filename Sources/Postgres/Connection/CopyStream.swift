import Foundation

/// The rows of a `COPY` as they arrive, for several threads to share out.
///
/// Row by row, libpq would describe every column again for each row.
///
/// Unchecked because `lock` guards `fill` and the variables.
package final class CopyStream: @unchecked Sendable {
  /// A signature of 11 bytes, flags, and the length of an extension that is always empty.
  private static let headerBytes = 19
  private static let chunkBytes = 64 << 10

  private let types: [UInt32]
  private let lock = NSLock()
  /// Appends one row, or returns false after the last.
  private let fill: (inout [UInt8]) throws -> Bool
  private var hasBegun = false
  private var isOver = false

  init(types: [UInt32], fill: @escaping (inout [UInt8]) throws -> Bool) {
    (self.types, self.fill) = (types, fill)
  }

  /// Passes on rows until there are no more. Each goes to just one caller. When one caller fails,
  /// the others return early.
  package func forEachRow(_ body: (inout CopiedRow) throws -> Void) throws {
    defer { lock.withLock { isOver = true } }
    var chunk: [UInt8] = []
    while let start = try refill(&chunk) {
      try chunk.withUnsafeBytes { bytes in
        try types.withUnsafeBufferPointer { types in
          var row = CopiedRow(rest: .init(rebasing: bytes[start...]), types: types)
          while try row.begin() { try body(&row) }
        }
      }
    }
  }

  /// Returns where its first row starts.
  private func refill(_ chunk: inout [UInt8]) throws -> Int? {
    lock.lock()
    defer { lock.unlock() }
    chunk.removeAll(keepingCapacity: true)
    while !isOver, chunk.count < Self.chunkBytes {
      // It stays so if that throws.
      isOver = true
      isOver = try !fill(&chunk)
    }
    guard !chunk.isEmpty else { return nil }
    defer { hasBegun = true }
    return hasBegun ? 0 : min(Self.headerBytes, chunk.count)
  }
}

/// One row of a `CopyStream`, valid only in the closure that it is passed to.
package struct CopiedRow {
  fileprivate var rest: UnsafeRawBufferPointer
  fileprivate let types: UnsafeBufferPointer<UInt32>
  private var column: Int

  fileprivate init(rest: UnsafeRawBufferPointer, types: UnsafeBufferPointer<UInt32>) {
    (self.rest, self.types, column) = (rest, types, types.count)
  }

  /// The next column's field.
  package mutating func next() throws(PostgresError) -> ResultField {
    guard column < types.count else { throw PostgresError("the row has no more columns") }
    let length: Int32 = try rest.takeNumber()
    column += 1
    return ResultField(oid: types[column - 1], bytes: length < 0 ? nil : try rest.take(Int(length)))
  }

  /// Moves on to the next row, if there is one.
  fileprivate mutating func begin() throws(PostgresError) -> Bool {
    while column < types.count { _ = try next() }
    column = 0
    guard !rest.isEmpty else { return false }
    let width: Int16 = try rest.takeNumber()
    return width >= 0
  }
}
