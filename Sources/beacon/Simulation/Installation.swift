import BeaconClient
import BeaconFiles
import Foundation

/// A beacon of the imaginary museum: what its owner wrote down, and what is really so.
struct Installation {
  enum Condition {
    case sound, planned, unplugged, drained
    /// Two more devices were given the same identity, and hang beside it.
    case cloned
    case silent(fromDay: Int)
    case moved(to: Museum.Spot, onDay: Int)
    case misplaced(at: Museum.Spot)

    /// Whether the story needs a surveyed position, if it matters.
    var isSurveyed: Bool? {
      switch self {
      case .planned, .unplugged, .misplaced: true
      case .moved: false
      default: nil
      }
    }
  }

  let id: BeaconID
  let name: String
  let floor: Int
  let spot: Museum.Spot
  let isSurveyed: Bool
  let condition: Condition

  /// Where it broadcasts from on a day, if it does.
  func spot(onDay day: Int) -> Museum.Spot? {
    switch condition {
    case .planned, .unplugged: nil
    case .silent(let firstDay): day < firstDay ? spot : nil
    case .moved(let destination, let firstDay): day < firstDay ? spot : destination
    case .misplaced(let actual): actual
    case .sound, .drained, .cloned: spot
    }
  }

  func battery(onDay day: Int) -> Int {
    if case .drained = condition { return 24 - day }
    return 95 - Int(id.minor) * 7 % 40 - day / 5
  }

  /// The addresses of the devices that broadcast its identity.
  var addresses: [MACAddress] {
    let first = 0xC200_0000_0000 | UInt64(id.major) << 16 | UInt64(id.minor) << 8
    let count: UInt64 = if case .cloned = condition { 3 } else { 1 }
    return (0..<count).map { MACAddress(bits: first + $0) }
  }
}

extension Installation {
  /// The owner's list, as CSV.
  static func list(_ installations: [Installation]) throws -> String {
    let header = "uuid,major,minor,name,floor,latitude,longitude,status,data\n"
    return try header + installations.map { SpreadsheetText.line(try $0.cells()) }.joined()
  }

  private func cells() throws -> [String] {
    let point = isSurveyed ? try Museum.coordinate(of: spot) : nil
    let status: Beacon.Status = if case .planned = condition { .planned } else { .active }
    return [
      id.uuid.lowercased, "\(id.major)", "\(id.minor)", name, "\(floor)",
      point?.latitude.asDegrees ?? "", point?.longitude.asDegrees ?? "", status.rawValue,
      "simulated",
    ]
  }
}
