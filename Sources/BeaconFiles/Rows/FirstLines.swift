import BeaconContract

/// The line on which each beacon first came. A UUID is stored once, so a beacon takes two words.
struct FirstLines {
  private var fleets: [BeaconID: UInt64] = [:]
  private var lines: [UInt64: UInt32] = [:]

  /// Notes the beacon, unless it came earlier: then this returns that line.
  mutating func earlierLine(of id: BeaconID, orNote line: Int) -> Int? {
    let fleet = fleets[id.firstOfFleet] ?? UInt64(fleets.count)
    fleets[id.firstOfFleet] = fleet
    let key = fleet << 32 | UInt64(id.major) << 16 | UInt64(id.minor)
    if let earlier = lines[key] { return Int(earlier) }
    lines[key] = UInt32(clamping: line)
    return nil
  }
}
