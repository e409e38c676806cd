public import Foundation

/// What an iBeacon broadcasts to identify itself. Its text form is `uuid:major:minor`.
public struct BeaconID: Hashable, Sendable {
  // Two words rather than a UUID, because indexes compare identities all the time.
  private let high: UInt64
  private let low: UInt64
  /// The group within the UUID.
  public let major: UInt16
  /// The beacon within the group.
  public let minor: UInt16

  /// Makes an identity from its three parts.
  public init(uuid: UUID, major: UInt16, minor: UInt16) {
    (high, low) = Self.words(of: uuid)
    self.major = major
    self.minor = minor
  }

  /// Checks the three parts. The UUID may be in either case, with or without dashes.
  public init(uuid: String, major: Int, minor: Int) throws(InvalidValue) {
    let usual = uuid.utf8.withContiguousStorageIfAvailable(Self.words(ofUsualUUID:)) ?? nil
    if let usual, uuid.utf8.count == 36 {
      (high, low) = usual
    } else {
      (high, low) = Self.words(of: try UUID(parsing: uuid))
    }
    (self.major, self.minor) = (try Self.part("major", major), try Self.part("minor", minor))
  }

  /// The proximity UUID.
  public var uuid: UUID { UUID(bytes: bytes) }

  private static func words(of uuid: UUID) -> (UInt64, UInt64) {
    withUnsafeBytes(of: uuid.uuid) { ($0.prefix(8).bigEndianValue, $0.suffix(8).bigEndianValue) }
  }

  static func part(_ name: String, _ value: Int) throws(InvalidValue) -> UInt16 {
    guard let part = UInt16(exactly: value) else {
      throw InvalidValue("\(name) \(value) is outside 0 to 65535")
    }
    return part
  }
}

extension BeaconID {
  /// Reads the 20 bytes of a frame: UUID, major and minor.
  package init?(bytes: [UInt8]) {
    guard bytes.count == 20 else { return nil }
    high = bytes[..<8].bigEndianValue
    low = bytes[8..<16].bigEndianValue
    major = UInt16(bytes[16..<18].bigEndianValue)
    minor = UInt16(bytes[18...].bigEndianValue)
  }

  package var bytes: [UInt8] {
    let words = (high.bigEndian, low.bigEndian, major.bigEndian, minor.bigEndian)
    return withUnsafeBytes(of: words) { Array($0.prefix(20)) }
  }

  /// The first identity under the same UUID.
  package var firstOfFleet: BeaconID { BeaconID(high: high, low: low, major: 0, minor: 0) }

  /// Stands for the UUID. Two share one by a chance of 1 in 2^64, which a caller that keeps its
  /// odd `seed` to itself leaves no way to improve.
  package func fleetFingerprint(seed: UInt64) -> UInt64 {
    let product = (high ^ seed).multipliedFullWidth(by: seed)
    return (product.high ^ product.low) &+ low
  }

  /// The name of a beacon that nobody has named: its maker, if it has a factory UUID, or its id.
  package var defaultName: String { Self.makers[firstOfFleet] ?? description }

  private init(high: UInt64, low: UInt64, major: UInt16, minor: UInt16) {
    (self.high, self.low, self.major, self.minor) = (high, low, major, minor)
  }

  private static let makers: [BeaconID?: String] = [
    BeaconID("b9407f30-f5f8-466e-aff9-25556b57fe6d:0:0"): "estimote",
    BeaconID("f7826da6-4fa2-4e98-8024-bc5b71e0893e:0:0"): "kontakt",
    BeaconID("2f234454-cf6d-4a0f-adf2-f4911ba9ffa6:0:0"): "radius networks",
  ]
}

extension BeaconID: Comparable {
  /// Orders by UUID, then major, then minor.
  public static func < (first: Self, second: Self) -> Bool {
    (first.high, first.low, first.major, first.minor)
      < (second.high, second.low, second.major, second.minor)
  }
}

extension BeaconID: LosslessStringConvertible, Codable {
  /// Reads `uuid:major:minor`, saying what is wrong with any other text.
  public init(parsing text: String) throws(InvalidValue) {
    if let id = text.utf8.withContiguousStorageIfAvailable(Self.init(usual:)) ?? nil {
      self = id
      return
    }
    let parts = text.utf8.split(separator: UInt8(ascii: ":"), omittingEmptySubsequences: false)
      .map { Substring($0) }
    guard parts.count == 3, let major = Int(parts[1]), let minor = Int(parts[2]) else {
      throw InvalidValue("\(text.quoted) is not a beacon id, which is uuid:major:minor")
    }
    try self.init(uuid: String(parts[0]), major: major, minor: minor)
  }

  /// A short cut for the spelling that `description` writes, which is nearly every id ever read.
  package init?(usual text: UnsafeBufferPointer<UInt8>) {
    guard (40...48).contains(text.count), let (high, low) = Self.words(ofUsualUUID: text) else {
      return nil
    }
    var index = 36
    func part() -> UInt16? {
      guard index < text.count, text[index] == UInt8(ascii: ":") else { return nil }
      var value: Int?
      index += 1
      while index < text.count, case let digit = text[index] &- UInt8(ascii: "0"), digit < 10 {
        (value, index) = ((value ?? 0) * 10 + Int(digit), index + 1)
      }
      return value.flatMap { UInt16(exactly: $0) }
    }
    guard let major = part(), let minor = part(), index == text.count else { return nil }
    self.init(high: high, low: low, major: major, minor: minor)
  }

  /// Nil unless the text begins with a UUID in lower case, with its dashes.
  @inline(__always)
  private static func words(ofUsualUUID text: UnsafeBufferPointer<UInt8>) -> (UInt64, UInt64)? {
    let dash = UInt8(ascii: "-")
    func digits(_ first: Int, _ second: Int) -> UInt64? {
      func four(_ offset: Int) -> UInt64 {
        let word = UnsafeRawBufferPointer(text).loadUnaligned(
          fromByteOffset: offset, as: UInt32.self)
        return UInt64(UInt32(bigEndian: word))
      }
      return UInt32(hexDigits: four(first) << 32 | four(second)).map(UInt64.init)
    }
    guard text.count >= 36, text[8] == dash, text[13] == dash, text[18] == dash, text[23] == dash,
      let a = digits(0, 4), let b = digits(9, 14), let c = digits(19, 24), let d = digits(28, 32)
    else { return nil }
    return (a << 32 | b, c << 32 | d)
  }

  /// Reads `uuid:major:minor`.
  public init?(_ text: String) {
    try? self.init(parsing: text)
  }

  /// `uuid:major:minor`, with the UUID in lower case.
  public var description: String {
    var text = ""
    withText { text = String(decoding: $0, as: UTF8.self) }
    return text
  }

  /// Lends the bytes of `description`.
  package func withText(_ body: (UnsafeBufferPointer<UInt8>) -> Void) {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 48) { text in
      func put(_ word: UInt64, _ first: Int, _ second: Int) {
        let (digits, raw) = (
          UInt32(truncatingIfNeeded: word).hexDigits, UnsafeMutableRawBufferPointer(text)
        )
        raw.storeBytes(of: UInt32(digits >> 32).bigEndian, toByteOffset: first, as: UInt32.self)
        raw.storeBytes(
          of: UInt32(truncatingIfNeeded: digits).bigEndian, toByteOffset: second, as: UInt32.self)
      }
      text.initialize(repeating: UInt8(ascii: "-"))
      put(high >> 32, 0, 4)
      put(high, 9, 14)
      put(low >> 32, 19, 24)
      put(low, 28, 32)
      var index = 36
      func append(_ part: UInt16) {
        if part >= 10 {
          append(part / 10)
        } else {
          (text[index], index) = (UInt8(ascii: ":"), index + 1)
        }
        (text[index], index) = (UInt8(ascii: "0") + UInt8(part % 10), index + 1)
      }
      append(major)
      append(minor)
      body(UnsafeBufferPointer(rebasing: text[..<index]))
    }
  }

  /// Decodes the text form.
  public init(from decoder: any Decoder) throws {
    try self.init(parsing: decoder.singleValueContainer().decode(String.self))
  }

  /// Encodes the text form.
  public func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    try container.encode(description)
  }
}

extension BeaconID {
  /// Reads the `uuid`, `major` and `minor` fields of an object.
  init<Key>(fields: KeyedDecodingContainer<Key>, _ uuid: Key, _ major: Key, _ minor: Key) throws {
    try self.init(
      uuid: fields.decode(String.self, forKey: uuid), major: fields.decode(Int.self, forKey: major),
      minor: fields.decode(Int.self, forKey: minor))
  }

  func encode<Key>(
    to fields: inout KeyedEncodingContainer<Key>, _ uuid: Key, _ major: Key, _ minor: Key
  ) throws {
    try fields.encode(self.uuid.lowercased, forKey: uuid)
    try fields.encode(self.major, forKey: major)
    try fields.encode(self.minor, forKey: minor)
  }
}
