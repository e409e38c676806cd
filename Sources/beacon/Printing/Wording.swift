import BeaconClient
import Foundation

extension Int {
  /// Such as `1 beacon` or `3 beacons`.
  func counting(_ noun: String) -> String { "\(self) \(noun)\(self == 1 ? "" : "s")" }
}

extension Double {
  /// Six decimals, which is about 10 cm.
  var asDegrees: String { String(format: "%.6f", self) }
}

extension Coordinate {
  /// Latitude first, as map sites take it.
  var asText: String { "\(latitude.asDegrees), \(longitude.asDegrees)" }
}

extension Date {
  /// ISO 8601 to the second.
  var asTime: String { ISO8601.string(from: self).prefix(19) + "Z" }

  /// Such as `3 days ago`.
  var asAge: String {
    let minutes = Int(-timeIntervalSinceNow / 60)
    return switch minutes {
    case ..<1: "just now"
    case ..<120: "\(minutes.counting("minute")) ago"
    case ..<2_880: "\((minutes / 60).counting("hour")) ago"
    default: "\((minutes / 1_440).counting("day")) ago"
    }
  }
}
