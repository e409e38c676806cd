import BeaconContract
import Foundation

extension Ledger {
  /// Announces each border between a tag's stays. `stays` follow on from `last`, and may go on with it.
  func announce(_ stays: [StoredStay], after last: StoredStay?) throws {
    var previous = last?.stay
    for row in stays {
      let stay = row.stay
      defer { previous = stay }
      guard
        (previous?.venue, previous?.floor, previous?.zone) != (stay.venue, stay.floor, stay.zone),
        let tag = try beacon(row.beacon)
      else { continue }
      func note(_ kind: RegistryEvent.Kind, _ stay: Stay, at time: Date) {
        guard stay.zone != nil else { return }
        var details = tag.identity
        (details.venue, details.floor, details.zone) = (stay.venue, stay.floor, stay.zone)
        events.append(StoredEvent(kind: kind, time: time, stay: stay.start, details: details))
      }
      if let previous { note(.zoneLeft, previous, at: previous.end) }
      note(.zoneEntered, stay, at: stay.start)
    }
  }
}
