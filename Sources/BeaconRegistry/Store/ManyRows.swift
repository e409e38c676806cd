import Postgres

extension SQL {
  /// For a `select` that has a row for each value. The subquery hides their number from the planner,
  /// which would join a thousand to a table by reading all of it.
  @inline(__always)
  init<Value: PostgresValue>(column values: [Value]) {
    self = values.count == 1 ? "\(Value?.some(values[0]))" : "unnest((select \(values)))"
  }
}

extension Connection {
  /// Enqueues an update of locked rows, which saves the search of an index for each. If a row has been
  /// written since its address was read, the transaction fails as one that lost a race.
  ///
  /// - Parameter assignments: They take the columns' values from `given`.
  func update<Record>(
    _ table: SQL, at addresses: [RowAddress], to records: [Record], columns: Columns<Record>,
    set assignments: SQL, preparedAs name: String?
  ) throws {
    guard !addresses.isEmpty else { return }
    try enqueue(
      """
      with updated as (
        update \(table) set \(assignments)
        from (select \(SQL(column: addresses)), \(columns.values(records)))
          as given (address, \(columns.names))
        where \(table).ctid = given.address returning true)
      select require_all_found(count(*), \(addresses.count)) from updated
      """, finding: addresses.count, preparedAs: name)
  }
}
