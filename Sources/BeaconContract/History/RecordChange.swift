public import Foundation
public import RestMapping

/// One edit of a beacon's record, or of a plain document.
public struct RecordChange: Hashable, Identifiable, Codable, Sendable {
  /// One field that an edit changes.
  public struct Field: Hashable, Codable, Sendable {
    /// Such as `name`, `position` or `properties.room`.
    public let field: String
    /// Null if it was absent. A position is `[longitude, latitude]`.
    public let from: JSONValue
    /// Null if it is removed.
    public let to: JSONValue

    package init(_ field: String, from: JSONValue?, to: JSONValue?) {
      (self.field, self.from, self.to) = (field, from ?? .null, to ?? .null)
    }
  }

  /// The number by which it is undone.
  public let id: Int
  /// When it was made.
  public let at: Date
  /// The name of the key that made it.
  public let by: String
  /// The id of the beacon or the document.
  public let document: String
  /// So far `register`, `edit`, `delete`, `undo`, or `venue` for what a venue or plan carried along.
  public let action: String
  /// The batch that it is part of.
  public let batch: String?
  /// The change that it undid.
  public let undoes: Int?
  /// The record before; null if there was none.
  public let before: JSONValue
  /// The record after; null if it was deleted.
  public let after: JSONValue
  /// Where the two differ.
  public let fields: [Field]

  package init(
    id: Int, at: Date, by: String, document: String, action: String, batch: String?, undoes: Int?,
    before: JSONValue, after: JSONValue, fields: [Field]
  ) {
    (self.id, self.at, self.by, self.document, self.action) = (id, at, by, document, action)
    (self.batch, self.undoes) = (batch, undoes)
    (self.before, self.after, self.fields) = (before, after, fields)
  }
}

/// Edits that are undone as one, such as an import.
public struct EditBatch: Hashable, Identifiable, Codable, Sendable {
  /// The name by which it is undone.
  public let id: String
  /// When it began.
  public let at: Date
  /// The name of the key that began it.
  public let by: String
  /// What its maker said that it is.
  public let note: String?
  /// How many changes it holds.
  public let changes: Int

  package static let idHeader = "Beacon-Batch", noteHeader = "Beacon-Note"

  package init(id: String, at: Date, by: String, note: String?, changes: Int) {
    (self.id, self.at, self.by, self.note, self.changes) = (id, at, by, note, changes)
  }

  /// An id that no other batch has.
  public static func newID() -> String {
    "b" + (0..<6).map { _ in UInt8.random(in: 0...255) }.hex
  }

  package static func checked(id: String) throws(InvalidValue) -> String {
    let isPlain = id.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "_-".contains($0)) }
    guard isPlain, (1...64).contains(id.count) else {
      throw InvalidValue("batch \(id.quoted) is not 1 to 64 of A-Z, a-z, 0-9, _ and -")
    }
    return id
  }
}

/// What became of an edit of many beacons, or of an undo.
public struct EditOutcome: Hashable, Codable, Sendable {
  /// A beacon or a document that was left as it is.
  public struct Rejection: Hashable, Codable, Sendable {
    /// Its id.
    public let document: String
    /// Why.
    public let reason: String

    package init(document: String, reason: String) {
      (self.document, self.reason) = (document, reason)
    }
  }

  /// Those that it changed.
  public package(set) var changed = 0
  /// Those that were as it wanted them already.
  public package(set) var unchanged = 0
  /// Those that it could not change.
  public package(set) var rejected: [Rejection] = []
  /// The batch that undoes it in turn.
  public let batch: String
  /// The URL path that goes on with a long undo.
  package var next: String?

  package init(batch: String) {
    self.batch = batch
  }
}

/// What registering some beacons would do.
public struct RegistrationPreview: Hashable, Codable, Sendable {
  /// A beacon that would change.
  public struct Change: Hashable, Codable, Sendable {
    /// Its place among the registrations, from 0.
    public let index: Int
    /// Its id.
    public let document: String
    /// `register` or `edit`.
    public let action: String
    /// What would change in its record.
    public let fields: [RecordChange.Field]

    package init(index: Int, document: String, action: String, fields: [RecordChange.Field]) {
      (self.index, self.document, self.action, self.fields) = (index, document, action, fields)
    }
  }

  /// How many would change.
  public let accepted: Int
  /// How many the registry has already.
  public let duplicates: Int
  /// Those that would be refused.
  public let rejected: [Receipt.Rejection]
  /// Those that would change.
  public let changes: [Change]

  package init(_ receipt: Receipt, changes: [Change]) {
    (accepted, duplicates, rejected) = (receipt.accepted, receipt.duplicates, receipt.rejected)
    self.changes = changes
  }

  package var receipt: Receipt {
    Receipt(accepted: accepted, duplicates: duplicates, rejected: rejected)
  }
}

package struct HistoryPage: Codable, Sendable {
  package let changes: [RecordChange]
  package let next: String?

  package init(changes: [RecordChange], next: String?) {
    (self.changes, self.next) = (changes, next)
  }
}

package struct BatchPage: Codable, Sendable {
  package let batches: [EditBatch]
  package let next: String?

  package init(batches: [EditBatch], next: String?) {
    (self.batches, self.next) = (batches, next)
  }
}

/// The body of `POST /v1/beacons/{id}/replace`.
package struct Replacement: Codable, Sendable {
  package let with: BeaconID

  package init(with device: BeaconID) {
    with = device
  }
}
