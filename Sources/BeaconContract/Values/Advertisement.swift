/// The content of an iBeacon or AltBeacon frame.
public struct Advertisement: Hashable, Sendable {
  /// The identity that was broadcast.
  public let beacon: BeaconID
  /// The signal strength at 1 m, in dBm. Nil when the beacon uses that byte for something else.
  public let txPower: Int?

  /// Reads a whole packet, or its manufacturer data alone.
  public init(bytes: [UInt8]) throws(InvalidValue) {
    let candidates = [bytes[...]] + Self.manufacturerData(in: bytes)
    guard let data = candidates.first(where: Self.isFrame).map(Array.init),
      let beacon = BeaconID(bytes: Array(data[4..<24]))
    else { throw InvalidValue("advertisement holds no complete iBeacon or AltBeacon frame") }
    self.beacon = beacon
    let power = Int(Int8(bitPattern: data[24]))
    txPower = power < 0 ? power : nil
  }

  /// Reads the same in hexadecimal.
  public init(hex text: String) throws(InvalidValue) {
    let digits = text.dropFirst(text.hasPrefix("0x") ? 2 : 0)
    guard let bytes = [UInt8](hex: digits, separators: " :-") else {
      throw InvalidValue("advertisement \(text.quoted) is not pairs of hexadecimal digits")
    }
    try self.init(bytes: bytes)
  }

  private static func isFrame(_ data: ArraySlice<UInt8>) -> Bool {
    data.count >= 25
      && (data.starts(with: [0x4C, 0x00, 0x02, 0x15])
        || data.dropFirst(2).starts(with: [0xBE, 0xAC]))
  }

  /// A packet is a run of records: a length, a type, and the data.
  private static func manufacturerData(in packet: [UInt8]) -> [ArraySlice<UInt8>] {
    var found: [ArraySlice<UInt8>] = []
    var rest = packet[...]
    while let length = rest.popFirst(), length > 0 {
      let record = rest.prefix(Int(length))
      if record.first == 0xFF { found.append(record.dropFirst()) }
      rest = rest.dropFirst(Int(length))
    }
    return found
  }
}
