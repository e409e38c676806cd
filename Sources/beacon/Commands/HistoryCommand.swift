import Arguments
import BeaconClient

struct HistoryCommand: ServerCommand {
  static let name = "history"
  static let summary = "List who changed what, newest first."
  static let details = """
    It holds every owner's edit, through any API, for as long as the server's --keep-history says: \
    a year by default. Sightings and photos are not in it. A deleted beacon goes by its id. \
    With --format json each change has the whole record before and after.
    """
  static let examples = [
    "beacon history \"Gift shop\"", "beacon history --by Contractor", "beacon history --batches",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference?
  @Option("by", "Only changes by a key of this name.", value: "NAME") var author: String?
  @Option("batch", "Only the changes of this batch.", value: "ID") var batch: String?
  @Flag("batches", "List imports and other batches, a line for each.") var listsBatches: Bool
  @Option("limit", "Stop after this many. Without it, a table stops after 50.", value: "N")
  var limit: RowLimit?
  @Option("format", "How to print them.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard listsBatches else {
      let id = try await reference?.id(asking: client)
      return try await print(client.history(of: id, batch: batch, by: author), as: ChangeLine.init)
    }
    guard reference == nil, author == nil, batch == nil else {
      throw UsageError("--batches takes no beacon, --by or --batch")
    }
    try await print(client.batches()) { $0 }
  }

  private func print<Item, Line: Record>(_ items: Listing<Item>, as line: (Item) -> Line)
    async throws
  {
    let most = limit?.count ?? (format == .table ? 50 : .max)
    var printer = RecordPrinter<Line>(format)
    var hasMore = false
    for try await item in items {
      hasMore = printer.count == most
      if hasMore { break }
      try printer.add(line(item))
    }
    try printer.finish()
    if hasMore, limit == nil { Output.error.note("There are more; --limit shows them.") }
    if printer.count == 0, format == .table { Output.error.note("The history holds none.") }
  }
}

struct UndoCommand: ServerCommand {
  static let name = "undo"
  static let summary = "Take back a change, or a whole import or bulk edit."
  static let details = """
    It puts back the fields that were changed, and keeps later edits of other fields. A beacon \
    whose same fields have been edited since is named, and left alone. One that the change \
    registered goes, unless it has been edited since; if it has been heard since, its sightings \
    stay. A deleted beacon returns without its sightings and photo. An undo can be undone too.
    """
  static let examples = ["beacon undo 412", "beacon undo --batch b3f1c07a95d2e"]

  @Argument("CHANGE", "Its number in 'beacon history'.") var change: Int?
  @Option("batch", "Its id in 'beacon history --batches'.", value: "ID") var batch: String?
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let outcome =
      switch (change, batch) {
      case (let change?, nil): try await client.undo(change: change)
      case (nil, let batch?): try await client.undo(batch: batch)
      default: throw UsageError("give either a change's number or --batch, from 'beacon history'")
      }
    try outcome.print(as: output, "Undid", "change")
  }
}
