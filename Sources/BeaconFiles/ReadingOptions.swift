package import BeaconContract
package import Foundation

/// What a user can say about a file that its content leaves open.
package struct ReadingOptions: Sendable {
  package enum Kind: String, CaseIterable, Sendable { case sightings, beacons }

  package enum DateOrder: String, CaseIterable, Sendable {
    case dayFirst = "day-first"
    case monthFirst = "month-first"
  }

  /// Decided by content when nil.
  package var kind: Kind?
  /// The header that holds a field. An empty one says that none does.
  package var columns: [Field: String] = [:]
  /// Where a gateway stands, for sightings that have no position.
  package var position: Coordinate?
  /// For rows that have only a major and a minor.
  package var uuid: UUID?
  package var dateOrder: DateOrder?
  /// For times that name no zone; UTC when nil.
  package var timeZone: TimeZone?
  package var swapsCoordinates = false
  /// Whether beacons that the registry has already are to stay as they are.
  package var keepsExisting = false

  package init() {}
}
