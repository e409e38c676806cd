import BeaconContract
import Foundation
import RestMapping

/// How a beacon stands to a row that was exported some time ago.
enum Standing {
  /// Nobody has edited it since.
  case current
  /// Its last edit was an earlier import of that same file.
  case continued(HistoryEntry)
  /// There is no edit to revert: the beacon is new here, or only a copy from another registry.
  case foreign
  case stale(HistoryEntry?)
}

extension Ledger {
  func standing(of document: Document, to stamp: ExportStamp, for author: Author) throws -> Standing
  {
    let beacon = try document.beacon()
    if let beacon, beacon.isAsExported(with: stamp) { return .current }
    guard document.isAuthored else { return .foreign }
    guard let last = try latestEdit(of: document.id) else { return .stale(nil) }
    let isOwn = last.keyID == author.key.id
    // Whoever deleted a beacon may bring it back from a file.
    if last.isCopy || (beacon == nil && isOwn) { return .foreign }
    let isSameFile = isOwn && last.stamp == stamp.description && last.note == author.note
    return isSameFile ? .continued(last) : .stale(last)
  }
}

extension BeaconState {
  /// Whether all that differs from the exported row is what sightings have shown since.
  fileprivate func isAsExported(with stamp: ExportStamp) -> Bool {
    var row = row
    let isObservedAlike = ExportStamp.observable.allSatisfy { field in
      if stamp.had(row[field], in: field) { return true }
      if field == .name {
        return record.fields[.name] == nil && stamp.had(.text(id.defaultName), in: field)
      }
      return isFollowed || (record.fields[field] == nil && row[field] != nil)
    }
    guard isObservedAlike else { return false }
    if stamp.hasSameRest(as: ExportStamp(of: row)) { return true }
    // A tag showed its owner's position until it was first heard.
    (row.coordinate, row.source) = (record.coordinate, .surveyed)
    return isFollowed && stamp.hasSameRest(as: ExportStamp(of: row))
  }

  /// Only the cells of an exported row that someone has changed.
  fileprivate func changes(in given: BeaconEdit, exportedWith stamp: ExportStamp) -> BeaconEdit {
    let row = row
    var edit = given
    if let new = edit.coordinate.value, let old = record.coordinate, new.isRounded(old) {
      (edit.coordinate, edit.point) = (.keep, nil)
    }
    for field in BeaconField.owners where field != .properties {
      guard let value = edit[field].value, field != .venue || edit.point == nil else { continue }
      let isObserved =
        field != .name && (isFollowed || (record.fields[field] == nil && row[field] != nil))
      let isRespelled = row[field]?.text.map {
        SpreadsheetText.mayHaveSaved($0, as: value.text ?? "")
      }
      if isRespelled == true || value == row[field] ?? .boolean(false)
        || (isObserved && stamp.had(value, in: field))
      {
        edit[field] = .keep
      }
    }
    if let cells = edit.properties.value {
      let own = row.properties
      let changed = cells.compactMap { name, cell -> (String, JSONValue)? in
        let value = cell.string.map { SpreadsheetText.value(of: $0, replacing: own[name]) } ?? cell
        return value == own[name] ? nil : (name, value)
      }
      edit.properties = changed.isEmpty ? .keep : .set(JSONObject(changed))
    }
    return edit
  }
}

extension Coordinate {
  /// Whether this is the other as a file holds it: to six decimals or more, or to a few millimetres.
  fileprivate func isRounded(_ exact: Coordinate) -> Bool {
    meters(to: exact) < 0.005
      || [(longitude, exact.longitude), (latitude, exact.latitude)].allSatisfy { saved, exact in
        [1e6, 1e7, 1e8, 1e9].contains { abs((exact * $0).rounded() / $0 - saved) < 1e-9 }
      }
  }
}

extension Document {
  /// Applies what was changed in an exported row, and refuses what could revert someone else's edit.
  /// False if the row is another registry's, and so to be taken whole.
  mutating func apply(
    _ given: BeaconEdit, exportedWith stamp: ExportStamp, by author: Author, in ledger: Ledger
  ) throws -> Bool {
    let standing = try ledger.standing(of: self, to: stamp, for: author)
    if case .foreign = standing { return false }
    guard let beacon = try beacon() else {
      guard case .stale(let last) = standing else { return false }
      throw APIError.stale("deleted", last)
    }
    let edit = beacon.changes(in: given, exportedWith: stamp)
    guard edit != BeaconEdit() else { return true }
    var edited = self
    try edited.apply([edit], to: beacon.id, in: ledger)
    switch standing {
    case .stale(let last) where edited.body != body: throw APIError.stale("edited", last)
    case .continued(let last):
      // Two people may share a key and a file name. Neither's row takes back the other's edit.
      let exported = try History.record(of: id, before: stamp, on: ledger.connection)
      let earlier = try RecordDifference(from: exported ?? last.before, to: body)
      guard try earlier.countReverted(in: edited.body?.members() ?? [:]).reverted == 0 else {
        throw APIError.stale("edited", last)
      }
    default: break
    }
    self = edited
    return true
  }
}

extension APIError {
  fileprivate static func stale(_ deed: String, _ last: HistoryEntry?) -> Self {
    let details = last.flatMap { last in
      last.id == 0 ? nil : " (change \(last.id), by \(last.author.quoted))"
    }
    return .conflict(
      "the beacon was \(deed) after the export\(details ?? ""), so the row was left out; "
        + "export again, or empty its \(ExportStamp.column) to overwrite that")
  }
}
