import Arguments
import BeaconClient
import Foundation

/// A change as a list shows it.
struct ChangeLine: Record {
  static let listName = "changes"
  static let columns: [Table.Column] = [
    .number("CHANGE"), "TIME", "BY", "BATCH", "ID", "NAME", "WHAT",
  ]
  static let fieldNames = ["change", "at", "by", "batch", "document", "action", "fields"]

  let change: RecordChange

  func encode(to encoder: any Encoder) throws { try change.encode(to: encoder) }

  var cells: [String?] {
    let deed = change.undoes.map { "undo of \($0)" } ?? change.action
    let parts = [
      change.action == "edit" ? "" : deed,
      change.after != .null ? change.fields.asText : change.undoes == nil ? "" : "removed",
    ]
    return [
      "\(change.id)", change.at.asTime, change.by, change.batch, change.document,
      (change.after["name"] ?? change.before["name"])?.string,
      parts.filter { !$0.isEmpty }.joined(separator: ": "),
    ]
  }

  var fields: [JSONValue?] {
    let texts = [
      ISO8601.string(from: change.at), change.by, change.batch, change.document, change.action,
      change.fields.asText,
    ]
    return [change.id.asField] + texts.map { $0?.asField }
  }

  var position: Coordinate? { nil }
}

extension EditBatch: Record {
  static let listName = "batches"
  static let columns: [Table.Column] = ["BATCH", "TIME", "BY", .number("CHANGES"), "WHAT"]
  static let fieldNames = ["batch", "at", "by", "changes", "note"]

  var cells: [String?] { [id, at.asTime, by, "\(changes)", note] }

  var fields: [JSONValue?] {
    [id.asField, ISO8601.string(from: at).asField, by.asField, changes.asField, note?.asField]
  }

  var position: Coordinate? { nil }
}

extension [RecordChange.Field] {
  /// Such as `floor "1" -> "2"; properties.room "Lab"`.
  var asText: String {
    map { change in
      func text(_ value: JSONValue) -> String {
        if change.field == "position", let x = value[0]?.double, let y = value[1]?.double {
          return "\(y.asDegrees), \(x.asDegrees)"
        }
        let json = value.description
        return value == .null ? "none" : json.count > 80 ? json.prefix(80) + "…" : json
      }
      return "\(change.field) \(change.from == .null ? "" : text(change.from) + " -> ")"
        + text(change.to)
    }.joined(separator: "; ")
  }
}

extension RegistrationPreview.Change {
  /// One line, which is safe for a terminal.
  var asText: String {
    "\(action) \(document)\(fields.isEmpty ? "" : ": ")\(fields.asText)".terminalSafe
  }
}

extension EditOutcome {
  /// Names what was left alone, says how to take the rest back, and ends as an import does.
  func print(as output: PlainFormatOptions, _ deed: String, _ noun: String) throws {
    for rejection in rejected {
      Output.error.note("\(rejection.document): left alone: \(rejection.reason)")
    }
    try output.print(self) {
      let others = [(unchanged, "already so"), (rejected.count, "left alone")]
      let rest = others.filter { $0.0 > 0 }.map { "; \($0) \($1)" }.joined()
      try Output.standard.print("\(deed) \(changed.counting(noun))\(rest).")
      if changed > 0 { Output.error.note(EditBatch.advice(forUndoing: batch)) }
    }
    if !rejected.isEmpty { throw ExitStatus.partlyRefused }
  }
}

extension EditBatch {
  static func advice(forUndoing id: String) -> String {
    "To take it back: beacon undo --batch \(id)"
  }
}
