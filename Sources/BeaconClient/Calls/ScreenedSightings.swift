import Foundation

/// Sightings made ready to send: each has a time, and those that no registry takes are set apart.
struct ScreenedSightings {
  /// The last second that JSON's dates can express.
  private static let endOfTime = Date(timeIntervalSince1970: 253_402_300_799)

  private(set) var valid: [Sighting] = []
  /// Where each of `valid` stood in the list given.
  private(set) var validIndices: [Int] = []
  private(set) var refused: [Receipt.Rejection] = []

  init(_ sightings: [Sighting]) {
    let now = Date()
    for (index, var sighting) in sightings.enumerated() {
      sighting.observedAt = sighting.observedAt ?? now
      do {
        // What lies in the future is for the server's clock to say.
        try sighting.validate(now: Self.endOfTime - 86_400)
        valid.append(sighting)
        validIndices.append(index)
      } catch {
        refused.append(Receipt.Rejection(index: index, reason: error.reason))
      }
    }
  }
}
