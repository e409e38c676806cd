package import Foundation
package import RestMapping

/// The value of any `BeaconField`.
package enum FieldValue: Hashable, Sendable {
  case text(String)
  case integer(Int)
  case number(Double)
  case time(Date)
  case boolean(Bool)
  case point(Coordinate)
  case flags([Beacon.Flag])
  case object(OwnFields)

  package var text: String? { if case .text(let text) = self { text } else { nil } }
  var number: Double? { if case .number(let number) = self { number } else { nil } }

  /// Whether it says no more than its absence would.
  var isBlank: Bool {
    switch self {
    case .boolean(let isSet): !isSet
    case .flags(let flags): flags.isEmpty
    case .object(let fields): fields.isEmpty
    default: false
    }
  }

  package var json: JSONValue {
    switch self {
    case .text(let text): .string(text)
    case .integer(let number): .number(JSONNumber(number))
    case .number(let number): .number(JSONNumber(number))
    case .time(let time): .string(ISO8601.string(from: time))
    case .boolean(let isSet): .bool(isSet)
    case .point(let point): .array([point.longitude, point.latitude].map { Self.number($0).json })
    case .flags(let flags): .array(flags.map { .string($0.rawValue) })
    case .object(let fields): .object(fields.object)
    }
  }

  /// As one cell of a table, which holds no list and no object.
  package var cell: JSONValue {
    switch self {
    case .point(let point):
      .string("POINT(\(JSONNumber(point.longitude)) \(JSONNumber(point.latitude)))")
    case .flags(let flags): .string(flags.map(\.rawValue).joined(separator: " "))
    case .object: .string(BeaconWriter.escapingControls(in: json.description))
    default: json
    }
  }
}

extension FieldValue: Encodable {
  package func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    switch self {
    case .time(let time): try container.encode(time)
    case .number(let number): try container.encode(number)
    default: try container.encode(json)
    }
  }
}

/// An owner's own fields. The index hands them on as the JSON that it holds, which a sighting then
/// carries into the next row unread.
package enum OwnFields: Hashable, Sendable {
  case parsed(JSONObject)
  /// Never an empty object.
  case rendered([UInt8])

  package var object: JSONObject {
    switch self {
    case .parsed(let object): object
    case .rendered(let json): (try? JSONNode(parsing: json))?.value.object ?? [:]
    }
  }

  var isEmpty: Bool { if case .parsed(let object) = self { object.isEmpty } else { false } }

  package static func == (first: Self, second: Self) -> Bool { first.object == second.object }
  package func hash(into hasher: inout Hasher) { hasher.combine(object) }
}

// MARK: - Reading

extension BeaconField {
  /// The field's value in a row or an edit, which must be there and not null.
  func value(in fields: KeyedDecodingContainer<AnyKey>) throws -> FieldValue {
    func decoded<Value: Decodable>() throws -> Value {
      try fields.decode(Value.self, forKey: AnyKey(name))
    }
    switch kind {
    case .text, .choice: return try value(parsing: decoded())
    case .label: return try .text((decoded() as JSONValue).label(name))
    case .integer: return try .integer(decoded())
    case .number: return try .number(decoded())
    case .time: return try .time(decoded())
    case .boolean: return try .boolean(decoded())
    case .point: return try .point(decoded())
    case .flags: return try .flags(decoded())
    case .object: return try .object(.parsed(decoded()))
    }
  }

  /// The value that someone means by this text, in a query, an option or a cell.
  package func value(parsing text: String) throws(InvalidValue) -> FieldValue {
    switch kind {
    case .choice(let choices) where !choices.contains(text):
      let others = choices.dropLast().joined(separator: ", ")
      throw InvalidValue("\(name) \(text.quoted) is not \(others) or \(choices.last ?? "")")
    case .boolean:
      guard let isSet = Bool(text.lowercased()) else {
        throw InvalidValue("\(name) \(text.quoted) is not true or false")
      }
      return .boolean(isSet)
    default: return .text(text)
    }
  }
}

// MARK: - The Swift types that a field may have

protocol FieldContent: Hashable, Sendable {
  var fieldValue: FieldValue? { get }
  init?(fieldValue: FieldValue?)
}

extension Optional: FieldContent where Wrapped: FieldContent {
  var fieldValue: FieldValue? { self?.fieldValue }
  init?(fieldValue: FieldValue?) { self = Wrapped(fieldValue: fieldValue) }
}

extension String: FieldContent {
  var fieldValue: FieldValue? { .text(self) }
  init?(fieldValue: FieldValue?) {
    if case .text(let it) = fieldValue { self = it } else { return nil }
  }
}

extension Int: FieldContent {
  var fieldValue: FieldValue? { .integer(self) }
  init?(fieldValue: FieldValue?) {
    if case .integer(let it) = fieldValue { self = it } else { return nil }
  }
}

extension Double: FieldContent {
  var fieldValue: FieldValue? { .number(self) }
  init?(fieldValue: FieldValue?) {
    if case .number(let it) = fieldValue { self = it } else { return nil }
  }
}

extension Date: FieldContent {
  var fieldValue: FieldValue? { .time(self) }
  init?(fieldValue: FieldValue?) {
    if case .time(let it) = fieldValue { self = it } else { return nil }
  }
}

extension Bool: FieldContent {
  var fieldValue: FieldValue? { .boolean(self) }
  init?(fieldValue: FieldValue?) { self = fieldValue == .boolean(true) }
}

extension Coordinate: FieldContent {
  var fieldValue: FieldValue? { .point(self) }
  init?(fieldValue: FieldValue?) {
    if case .point(let it) = fieldValue { self = it } else { return nil }
  }
}

extension [Beacon.Flag]: FieldContent {
  var fieldValue: FieldValue? { .flags(self) }
  init?(fieldValue: FieldValue?) {
    if case .flags(let it) = fieldValue { self = it } else { self = [] }
  }
}

extension OwnFields: FieldContent {
  var fieldValue: FieldValue? { .object(self) }
  init?(fieldValue: FieldValue?) {
    if case .object(let it) = fieldValue { self = it } else { self = .parsed([:]) }
  }
}

extension JSONObject: FieldContent {
  var fieldValue: FieldValue? { .object(.parsed(self)) }
  init?(fieldValue: FieldValue?) { self = OwnFields(fieldValue: fieldValue)?.object ?? [:] }
}

extension Beacon.Status: FieldContent {}
extension Beacon.Source: FieldContent {}

extension FieldContent where Self: RawRepresentable<String> {
  var fieldValue: FieldValue? { .text(rawValue) }
  init?(fieldValue: FieldValue?) {
    if let text = fieldValue?.text { self.init(rawValue: text) } else { return nil }
  }
}
