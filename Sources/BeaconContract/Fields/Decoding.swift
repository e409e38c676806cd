import RestMapping

/// A key that is known only when the program runs.
struct AnyKey: CodingKey {
  let stringValue: String
  var intValue: Int? { nil }

  init(_ name: String) { stringValue = name }
  init(stringValue: String) { self.init(stringValue) }
  init?(intValue: Int) { nil }
}

extension Decoder {
  /// Refuses a misspelt field, since ignoring it would lose what the sender meant.
  func refuseFields(otherThan known: [String], or others: [String] = [], of subject: String) throws
  {
    let given = try container(keyedBy: AnyKey.self).allKeys.map(\.stringValue)
    guard let unknown = given.first(where: { !known.contains($0) && !others.contains($0) }) else {
      return
    }
    throw InvalidValue(
      "unknown field \(unknown.quoted); \(subject) has \(known.joined(separator: ", "))")
  }
}

extension KeyedDecodingContainer {
  /// Some gateways average their readings, and so send fractions.
  func decodeRounded(_ key: Key) throws -> Int? {
    guard let number = try decodeIfPresent(Double.self, forKey: key) else { return nil }
    guard let rounded = Int(exactly: number.rounded()) else {
      throw InvalidValue("\(key.stringValue) \(number) is too large")
    }
    return rounded
  }
}

extension KeyedDecodingContainer<AnyKey> {
  /// Whether the field is there, and not null.
  func holds(_ name: String) throws -> Bool {
    try contains(AnyKey(name)) && !decodeNil(forKey: AnyKey(name))
  }
}

extension JSONValue {
  /// Text that may be written as a number, as floor 2 is.
  func label(_ field: String) throws -> String {
    guard let text = string ?? int?.description ?? double?.description else {
      throw InvalidValue("\(field) must be text or a number")
    }
    return text
  }
}
