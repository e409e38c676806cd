import Postgres

/// The table `changes`, which lists each row of `documents` once, by its `seq`.
enum ChangesTable {
  private static let columns = Document.columns.filter {
    $0 == "id" || $0 == "seq" || $0.hasPrefix("reach_")
  }

  /// The documents of the rows that those clauses leave, such as `where` and `limit`, to select from.
  static func documents(_ clauses: SQL) -> SQL {
    // The offset has each looked up. The planner's statistics always lag behind the numbers.
    """
    (select latest.* from (select id from changes \(clauses)) as listed,
      lateral (select * from documents where id = listed.id offset 0) as latest) as changed
    """
  }

  /// Takes documents that have new sequence numbers, and those that any of them had.
  static func move(_ documents: [Document], from old: [Int], on connection: Connection) throws {
    _ = try connection.lookUp(old, of: "bigint", preparedAs: "move_changes") {
      """
      with gone as (delete from changes where seq = any(\($0)))
      insert into changes (\(columns.names)) select \(columns.values(documents))
      """
    }
  }

  static func remove(_ documents: [Document], on connection: Connection) throws {
    try connection.query("delete from changes where seq = any(\(documents.map(\.seq)))")
  }
}
