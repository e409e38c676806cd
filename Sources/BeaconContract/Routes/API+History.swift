import RestRouting

extension API {
  /// Edits of many beacons, and what has been edited.
  package enum History {
    package static let list = Endpoint<HistoryQuery, Void, HistoryPage>(
      .get, "v1/history", .editor, "List owners' edits, newest first")
    package static let ofBeacon = Endpoint<HistoryQuery, Void, HistoryPage>(
      .get, "v1/beacons/{id}/history", .editor, "List a beacon's edits, newest first")
    package static let undo = Endpoint<ChangePath, Void, EditOutcome>(
      .post, "v1/history/{id}/undo", .editor, "Revert a change")
    package static let batches = Endpoint<HistoryPaging, Void, BatchPage>(
      .get, "v1/batches", .editor, "List imports and other batches of edits, newest first")
    package static let undoBatch = Endpoint<BatchUndo, Void, EditOutcome>(
      .post, "v1/batches/{batch}/undo", .editor, "Revert the changes of a batch")

    package static let editMatching = Endpoint<EditSelection, BeaconEdit, EditOutcome>(
      .patch, "v1/beacons", .editor, "Change fields of all beacons that match a filter")
    package static let replaceDevice = Endpoint<BeaconID, Replacement, Beacon>(
      .post, "v1/beacons/{id}/replace", .editor,
      "Give a beacon's record and place to a new device, and retire it")
    package static let preview = Endpoint<NoInput, BeaconBatch, RegistrationPreview>(
      .post, "v1/preview", .editor, "Say what registering many beacons would change")

    static let all = [
      list.operation, ofBeacon.operation, undo.operation, batches.operation, undoBatch.operation,
      editMatching.operation, replaceDevice.operation, preview.operation,
    ]
  }
}
