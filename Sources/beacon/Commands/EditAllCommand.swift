import Arguments
import BeaconClient

struct EditAllCommand: ServerCommand {
  struct Setting: ArgumentValue {
    static let fields = BeaconField.owners.filter { $0 != .properties }

    let name: String
    let text: String

    init(argument: String) throws {
      let setting = try RecordOptions.Property(argument: argument)
      (name, text) = (setting.name, setting.value.string ?? "")
    }

    func apply(to edit: inout BeaconEdit) throws {
      if name.hasPrefix(PropertyColumns.prefix), name != PropertyColumns.prefix {
        var own = edit.properties.value ?? [:]
        own[String(name.trimmingPrefix(PropertyColumns.prefix))] =
          text.isEmpty ? .null : .string(text)
        edit.properties = .set(own)
      } else if let field = Self.fields.first(where: { $0.name == name.lowercased() }) {
        edit[field] = text.isEmpty ? .clear : try .set(field.value(parsing: text))
      } else if name == "position", text.isEmpty {
        edit.coordinate = .clear
      } else {
        let names = Self.fields.map(\.name).joined(separator: ", ")
        throw UsageError("--set takes \(names) or property.NAME, and an empty position")
      }
    }
  }

  static let name = "edit-all"
  static let summary = "Change some fields of every beacon that matches a filter."
  static let details = """
    It edits those that 'beacon query' lists with the same filters, up to \(Limits.batchItems), \
    as one batch that 'beacon undo' takes back.
    """
  static let examples = [
    "beacon edit-all --venue hospital --floor 2 --set property.ward=Maternity --dry-run",
    "beacon edit-all --status planned --major 7 --set status=active",
  ]

  var filters = FilterOptions()
  @Flag("all", "Edit every beacon that is not retired, in place of a filter.") var isAll: Bool
  @Option(
    "set", "A field such as floor, or property.NAME. An empty value removes it.",
    value: "FIELD=VALUE")
  var settings: [Setting]
  @Flag("dry-run", "Change nothing; show what would change.") var isDryRun: Bool
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    var edit = BeaconEdit()
    for setting in settings { try setting.apply(to: &edit) }
    guard !settings.isEmpty else { throw UsageError("say what to change, such as --set floor=2") }
    guard isAll || filters.filter != BeaconFilter() else {
      throw UsageError("say which beacons, such as --floor 2, or --all")
    }
    guard isDryRun else {
      let outcome = try await client.edit(matching: filters.filter, edit)
      return try outcome.print(as: output, "Edited", "beacon")
    }
    let ids = try await client.beacons(filters.filter).all().map(\.id)
    let preview = try await client.preview(ids.map { Registration(id: $0, edit: edit) })
    for rejection in preview.rejected where ids.indices.contains(rejection.index) {
      Output.error.note("\(ids[rejection.index]): left alone: \(rejection.reason)")
    }
    try output.print(preview) {
      for change in preview.changes { try Output.standard.print(change.asText) }
      try Output.standard.print(
        "Would edit \(preview.accepted) of \(ids.count.counting("beacon")).")
    }
    if !preview.rejected.isEmpty { throw ExitStatus.partlyRefused }
  }
}
