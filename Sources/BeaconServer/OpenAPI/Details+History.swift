import BeaconContract
import RestMapping

extension Details {
  static let history = [
    (API.History.undo.operation, Details(statuses: [409])),
    (API.History.replaceDevice.operation, Details(statuses: [409])),
  ]
}

extension HistoryPage: Described {
  private static let change = Schema.object([
    "id": .count, "at": .time, "by": .string.noting("The key's name"), "document": .documentID,
    "action": .string.noting("So far: register, edit, delete, undo, venue"), "batch?": .string,
    "undoes?": .count, "before": .anyObject.orNull, "after": .anyObject.orNull,
    "fields": .changedFields,
  ]).named("RecordChange")

  static let schema = Schema.object(["changes": .array(change), "next?": .followingPage])
}

extension BatchPage: Described {
  private static let batch = Schema.object([
    "id": .string, "at": .time, "by": .string, "note?": .string, "changes": .count,
  ]).named("EditBatch")

  static let schema = Schema.object(["batches": .array(batch), "next?": .followingPage])
}

extension EditOutcome: Described {
  static let schema = Schema.object([
    "changed": .count, "unchanged": .count,
    "rejected": .array(.object(["document": .documentID, "reason": .string])),
    "batch": .string.noting("What undoes this in turn"),
    "next?": .string.noting("The URL path to POST to, if the batch has more to undo"),
  ]).named("EditOutcome")
}

extension RegistrationPreview: Described {
  private static let change = Schema.object([
    "index": .count, "document": .documentID, "action": .string, "fields": .changedFields,
  ])

  static let schema = Schema.object([
    "accepted": .count, "duplicates": .count,
    "rejected": .array(.object(["index": .count, "reason": .string])), "changes": .array(change),
  ]).named("Preview")
}

extension Replacement: Described {
  static let schema = Schema.object(["with": .beaconID])
}

extension Schema {
  fileprivate static let documentID = string.noting("The id of a beacon or a plain document")
  fileprivate static let followingPage = string.noting("The URL path of the following page")
  fileprivate static let changedFields = array(
    object([
      "field": string.noting("Such as name, position or properties.room"),
      "from": any.with("nullable", true), "to": any.with("nullable", true),
    ]).named("ChangedField"))
}
