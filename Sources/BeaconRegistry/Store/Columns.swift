import BeaconContract
import Postgres

/// A column of a table, and the property of a record that holds it. A table lists its columns once,
/// and its statements take their names and values from that list.
struct Column<Record>: Sendable {
  let name: String
  fileprivate let values: @Sendable ([Record]) -> SQL
  fileprivate let read: @Sendable (inout Record, Row, Int) throws -> Void

  @inline(__always)
  init<Value: PostgresValue>(_ name: String, _ path: WritableKeyPath<Record, Value>) {
    let property = StoredProperty(path)
    self.name = name
    values = { "\(property.values(in: $0))" }
    read = { property.set(try $1.get($2), in: &$0) }
  }

  /// Most of these are null in most rows, which this neither encodes nor decodes.
  @inline(__always)
  init<Value: PostgresValue>(_ name: String, _ path: WritableKeyPath<Record, Value?>) {
    let property = StoredProperty(path)
    self.name = name
    values = { records in
      let values = property.values(in: records)
      // `unnest` fills a shorter array up with nulls.
      return "\(values.contains { $0 != nil } ? values : [])"
    }
    read = { record, row, column in
      property.set(row.isNull(column) ? nil : .some(try row.get(column) as Value), in: &record)
    }
  }

  /// For a property that is stored as another type.
  @inline(__always)
  init<Value: PostgresValue>(
    _ name: String, get: @escaping @Sendable (Record) -> Value,
    set: @escaping @Sendable (inout Record, Value) throws -> Void
  ) {
    self.name = name
    values = { "\($0.map(get))" }
    read = { try set(&$0, $1.get($2)) }
  }
}

struct Columns<Record>: Sendable, ExpressibleByArrayLiteral {
  private let columns: [Column<Record>]
  /// For a `select` or an `insert`.
  let names: SQL

  init(arrayLiteral columns: Column<Record>...) {
    self.columns = columns
    names = "\(unsafe: columns.map(\.name).joined(separator: ", "))"
  }

  /// An expression for each column's name, or none to leave it out.
  func list(_ expression: (String) -> String?) -> SQL {
    "\(unsafe: columns.compactMap { expression($0.name) }.joined(separator: ", "))"
  }

  /// The records as rows to select from, in one parameter for each column. Called in `from`,
  /// `unnest` would first copy each array into a table of its own.
  func unnest(_ records: [Record]) -> SQL {
    var sql: SQL = "(select "
    for (offset, column) in columns.enumerated() {
      sql.appendLiteral(offset > 0 ? "), unnest(" : "unnest(")
      sql.appendInterpolation(column.values(records))
    }
    sql.appendLiteral(")) as given")
    return sql
  }

  /// Fills in a record from a row that begins with these columns.
  func read(_ row: Row, into blank: Record) throws -> Record {
    var record = blank
    for offset in columns.indices { try columns[offset].read(&record, row, offset) }
    return record
  }
}
