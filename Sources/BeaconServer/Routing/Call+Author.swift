import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestRouting

extension Call {
  /// Who is editing, and the batch that the request says it belongs to.
  func author() throws -> Author {
    let batch = try request.headers[EditBatch.idHeader].map { try EditBatch.checked(id: $0) }
    let note = request.headers[EditBatch.noteHeader].map { $0.removingPercentEncoding ?? $0 }
    try note?.checkAsLabel(EditBatch.noteHeader)
    return try Author(key: sender(), batch: batch, note: note)
  }
}
