import BeaconContract
import Postgres

extension Photo {
  init?(of id: BeaconID, on connection: Connection) throws {
    let rows = try connection.query("select content from photos where beacon = \(id.column)")
    guard let content: Bytes = try rows.first?.get(0) else { return nil }
    try self.init(bytes: content.bytes)
  }

  /// Nil deletes the photo.
  static func save(_ photo: Photo?, of id: BeaconID, on connection: Connection) throws {
    try connection.query("delete from photos where beacon = \(id.column)")
    guard let photo else { return }
    try connection.query("insert into photos values (\(id.column), \(Bytes(photo.bytes)))")
  }
}
