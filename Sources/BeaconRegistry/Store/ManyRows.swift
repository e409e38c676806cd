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
  /// Enqueues an update of locked rows, which saves the search of an index for each. `assignments`
  /// take the `values` from `given`, by their `names`. If a row has been written since its address was
  /// read, the transaction fails as one that lost a race.
  func update(
    _ table: SQL, at addresses: [RowAddress], set assignments: SQL, names: SQL, values: SQL,
    preparedAs name: String
  ) throws {
    guard !addresses.isEmpty else { return }
    try enqueue(
      """
      with updated as (
        update \(table) set \(assignments)
        from (select \(SQL(column: addresses)), \(values)) as given (address, \(names))
        where \(table).ctid = given.address returning true)
      select require_all_found(count(*), \(addresses.count)) from updated
      """, preparedAs: addresses.count <= Self.fewRows ? name : nil)
  }
}
