import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer

extension Call {
  /// Who is editing, and the batch that the request says it belongs to.
  func author() throws -> Author {
    try Author(key: sender())
  }
}
