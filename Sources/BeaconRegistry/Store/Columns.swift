import BeaconContract
import Foundation
import Postgres

/// A column of a table, and the property of a record that holds it. A table lists its columns once,
/// and its statements take their names and values from that list.
struct Column<Record>: Sendable {
  let name: String
  fileprivate let values: @Sendable ([Record]) -> SQL
  /// Within a record, of the address that `read` takes. A closure that captured it would have a count
  /// of references, which threads that read at the same time would fight over.
  fileprivate var offset = 0
  fileprivate var size = MemoryLayout<Record>.size
  fileprivate let read: @Sendable (UnsafeMutableRawPointer, ResultField) throws -> Void

  @inline(__always)
  init<Value: PostgresValue>(_ name: String, _ path: WritableKeyPath<Record, Value>) {
    let property = StoredProperty(path)
    self.name = name
    values = { SQL(column: property.values(in: $0)) }
    (offset, size) = (property.offset, MemoryLayout<Value>.size)
    read = { $0.assumingMemoryBound(to: Value.self).pointee = try Value(field: $1) }
  }

  /// Most of these are null in most rows, which this neither encodes nor decodes.
  @inline(__always)
  init<Value: PostgresValue>(_ name: String, _ path: WritableKeyPath<Record, Value?>) {
    let property = StoredProperty(path)
    self.name = name
    values = { records in
      let values = property.values(in: records)
      // `unnest` fills a shorter array up with nulls.
      return SQL(column: values.count == 1 || values.contains { $0 != nil } ? values : [])
    }
    (offset, size) = (property.offset, MemoryLayout<Value?>.size)
    read = { address, field in
      address.assumingMemoryBound(to: Value?.self).pointee =
        field.isNull ? nil : .some(try Value(field: field))
    }
  }

  /// For a property that is stored as another type.
  @inline(__always)
  init<Value: PostgresValue>(
    _ name: String, get: @escaping @Sendable (Record) -> Value,
    set: @escaping @Sendable (inout Record, Value) throws -> Void
  ) {
    self.name = name
    values = { SQL(column: $0.map(get)) }
    read = { try set(&$0.assumingMemoryBound(to: Record.self).pointee, Value(field: $1)) }
  }

  @inline(__always)
  init<Value: PostgresValue>(
    _ name: String, get: @escaping @Sendable (Record) -> Value?,
    set: @escaping @Sendable (inout Record, Value?) throws -> Void
  ) {
    self.name = name
    values = { SQL(column: $0.map(get)) }
    read = { address, field in
      let value = field.isNull ? nil : Value?.some(try Value(field: field))
      try set(&address.assumingMemoryBound(to: Record.self).pointee, value)
    }
  }

  /// By their memory, so it may take equal values for different ones, but never the reverse.
  fileprivate func differs(between old: [Record], and new: [Record]) -> Bool {
    old.withUnsafeBytes { old in
      new.withUnsafeBytes { new in
        guard let first = old.baseAddress, let second = new.baseAddress else { return false }
        return stride(from: offset, to: min(old.count, new.count), by: MemoryLayout<Record>.stride)
          .contains { memcmp(first + $0, second + $0, size) != 0 }
      }
    }
  }
}

struct Columns<Record>: Sendable, ExpressibleByArrayLiteral {
  private let columns: [Column<Record>]
  /// For a `select` or an `insert`.
  let names: SQL

  init(arrayLiteral columns: Column<Record>...) {
    self.init(columns)
  }

  private init(_ columns: [Column<Record>]) {
    self.columns = columns
    names = "\(unsafe: columns.map(\.name).joined(separator: ", "))"
  }

  func filter(_ isWanted: (_ name: String) -> Bool) -> Columns {
    Columns(columns.filter { isWanted($0.name) })
  }

  /// Those in which some record differs from the one at its place in `old`.
  func changed(from old: [Record], to new: [Record]) -> Columns {
    Columns(columns.filter { $0.differs(between: old, and: new) })
  }

  var count: Int { columns.count }

  /// An expression for each column's name, or none to leave it out.
  func list(_ expression: (String) -> String?) -> SQL {
    "\(unsafe: columns.compactMap { expression($0.name) }.joined(separator: ", "))"
  }

  /// For a `select` that has a row for each record, in one parameter for each column. Called in
  /// `from`, `unnest` would first copy each array into a table of its own.
  func values(_ records: [Record]) -> SQL {
    var sql: SQL = ""
    for (offset, column) in columns.enumerated() {
      if offset > 0 { sql.appendLiteral(", ") }
      sql.appendInterpolation(column.values(records))
    }
    return sql
  }

  /// Fills in a record from a row that begins with these columns.
  func read(_ row: Row, into blank: Record) throws -> Record {
    var record = blank
    try withUnsafeMutablePointer(to: &record) { record in
      try columns.withUnsafeBufferPointer { columns in
        try row.forEachField(first: columns.count) { index, field in
          try columns[index].read(UnsafeMutableRawPointer(record) + columns[index].offset, field)
        }
      }
    }
    return record
  }

  /// The same for each row of a stream. `blank` must hold nil wherever a column may be null.
  func forEachRecord(in stream: CopyStream, blank: () -> Record, _ body: (Record) throws -> Void)
    throws
  {
    try columns.withUnsafeBufferPointer { columns in
      try stream.forEachRow { row in
        var record = blank()
        try withUnsafeMutablePointer(to: &record) { record in
          for index in columns.indices {
            let field = try row.next()
            if field.isNull { continue }
            try columns[index].read(UnsafeMutableRawPointer(record) + columns[index].offset, field)
          }
        }
        try body(record)
      }
    }
  }
}
