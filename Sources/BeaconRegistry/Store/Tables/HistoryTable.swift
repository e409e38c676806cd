import BeaconContract
import Foundation
import Postgres

/// The tables `history` and `batches`.
enum History {
  private static let written: Columns<HistoryEntry> = [
    Column("key_id", \.keyID),
    Column("document", \.document),
    Column("batch", \.batch),
    Column("before", \.before),
    Column("after", \.after),
    Column("was_authored", \.wasAuthored),
    Column("is_authored", \.isAuthored),
    Column("venue_before", \.venueBefore),
    Column("venue_after", \.venueAfter),
    Column("adopted", \.adopted),
    Column("undoes", \.undoes),
    Column("is_carried", \.isCarried),
    Column("stamp", \.stamp),
    Column("is_copy", \.isCopy),
  ]
  private static let selected: SQL = """
    \(written.names), id, at, author, (select note from batches where batches.id = batch)
    """
  /// The configured key is in no table.
  private static let authorsName: SQL = """
    coalesce((select name from keys where keys.id = key_id),
      case key_id when 0 then 'admin' else 'key ' || key_id end)
    """
  /// Of the bodies in one page.
  private static let byteBudget = 8 << 20

  private static func entry(_ row: Row) throws -> HistoryEntry {
    var entry = try written.read(row, into: HistoryEntry(document: DocumentID(stored: "")))
    entry.id = try row.get(written.count)
    entry.at = try row.get(written.count + 1)
    entry.author = try row.get(written.count + 2)
    entry.note = try row.get(written.count + 3)
    return entry
  }

  /// One statement, or none for no entries. They are numbered in their order.
  static func insert(_ entries: [HistoryEntry], on connection: Connection) throws {
    guard !entries.isEmpty else { return }
    var seen: Set<String> = []
    let firsts = entries.filter { $0.batch.map { seen.insert($0).inserted } == true }
    try connection.query(
      """
      with begun as (
        insert into batches (id, key_id, note, author)
        select *, \(authorsName)
        from unnest(\(firsts.map(\.batch)), \(firsts.map(\.keyID)), \(firsts.map(\.note)))
          as given (batch, key_id, note)
        on conflict (id) do nothing)
      insert into history (\(written.names), author)
      select *, \(authorsName) from (select \(written.values(entries))) as given (\(written.names))
      """)
  }

  static func latest(of ids: [DocumentID], on connection: Connection) throws -> [HistoryEntry] {
    try connection.query(
      """
      select latest.* from unnest(\(ids.map(\.text))) as wanted (name), lateral (
        select \(selected) from history where document = wanted.name order by id desc limit 1) latest
      """
    ).map(entry)
  }

  /// The record as it was before the latest unbroken run of edits by rows with this stamp.
  static func record(of id: DocumentID, before stamp: ExportStamp, on connection: Connection) throws
    -> DocumentBody?
  {
    let rows = try connection.query(
      """
      select before from history where document = \(id.text) and id > (
        select coalesce(max(id), 0) from history
        where document = \(id.text) and stamp is distinct from \(stamp.description))
      order by id limit 1
      """)
    return try rows.first.flatMap { try $0.get(0) }
  }

  static func entry(_ id: Int, seenBy key: Key, on connection: Connection) throws -> HistoryEntry? {
    try connection.query("select \(selected) from history where id = \(id) and \(visible(to: key))")
      .first.map(entry)
  }

  /// Newest first, cut short at a number of rows or bytes. `next` is where the following page starts.
  static func page(_ query: HistoryQuery, seenBy key: Key, on connection: Connection) throws -> (
    entries: [HistoryEntry], next: Int?
  ) {
    var condition = visible(to: key)
    if let id = query.beacon { condition = "\(condition) and document = \(id.description)" }
    if let batch = query.batch { condition = "\(condition) and batch = \(batch)" }
    if let author = query.author { condition = "\(condition) and author = \(author)" }
    if let after = query.paging.after { condition = "\(condition) and id < \(after)" }
    let limit = query.paging.limit ?? Limits.defaultPageRows
    let rows = try connection.query(
      """
      select \(selected), found from (
        select *, count(*) over () as found, row_number() over (order by id desc) as place,
          sum(coalesce(octet_length(before), 0) + coalesce(octet_length(after), 0)) over (
            order by id desc rows between unbounded preceding and 1 preceding) as bytes_before
        from (select * from history where \(condition) order by id desc limit \(limit + 1)) page
      ) sized
      where place <= \(limit) and coalesce(bytes_before, 0) < \(byteBudget) order by id desc
      """)
    let entries = try rows.map(entry)
    let found: Int = try rows.first?.get(written.count + 4) ?? 0
    return (entries, found > entries.count ? entries.last?.id : nil)
  }

  /// A key with venues sees only what happened wholly inside them.
  private static func visible(to key: Key) -> SQL {
    guard let venues = key.historyVenues else { return "true" }
    return """
      (venue_before = any(\(venues)) or venue_after = any(\(venues)))
      and (venue_before = any(\(venues)) or before is null or (venue_before is null and not was_authored))
      and (venue_after = any(\(venues)) or after is null or (venue_after is null and not is_authored))
      """
  }

  /// Newest first. A key with venues sees only its own.
  static func batches(_ paging: HistoryPaging, seenBy key: Key, on connection: Connection) throws
    -> (batches: [EditBatch], next: Int?)
  {
    let limit = paging.limit ?? Limits.defaultPageRows
    let changes: SQL = "from history where batch = batches.id and \(visible(to: key))"
    let rows = try connection.query(
      """
      select number, id, at, author, note, (select count(*) \(changes)) from batches
      where number < \(paging.after ?? .max) and exists (select \(changes))
        and (\(key.historyVenues == nil) or key_id = \(key.id))
      order by number desc limit \(limit + 1)
      """)
    let batches = try rows.prefix(limit).map { row in
      let (_, id, at, author, note, count) = try row.decode(
        (Int, String, Date, String, String?, Int).self)
      return EditBatch(id: id, at: at, by: author, note: note, changes: count)
    }
    return (batches, rows.count > limit ? try rows[limit - 1].get(0) as Int : nil)
  }

  /// Deletes those of the oldest few that are before the cutoff, and says how many.
  static func deleteSome(before cutoff: Date, on connection: Connection) throws -> Int {
    let count = try connection.query(
      """
      delete from history
      where id in (select id from history order by id limit 5000) and at < \(cutoff)
      """
    ).affectedCount
    guard count == 0 else { return count }
    try connection.query(
      """
      delete from batches
      where at < \(cutoff) and not exists (select from history where batch = batches.id)
      """)
    return 0
  }

  /// For documents that are purged.
  static func forget(_ ids: [DocumentID], on connection: Connection) throws {
    try connection.query("delete from history where document = any(\(ids.map(\.text)))")
  }
}

extension Key {
  /// Nil for a key that may see everything.
  fileprivate var historyVenues: [String]? { isConfined ? edits : nil }
}
