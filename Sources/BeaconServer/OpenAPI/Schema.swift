import RestMapping

/// The shape of some JSON, in the dialect of JSON Schema that OpenAPI 3.0 has.
struct Schema: Sendable {
  /// A name that ends in `?` is optional.
  typealias Member = (key: String, value: Schema)

  static let mediaType = "application/schema+json"

  private var keywords: JSONObject
  /// The named schemas that this one refers to.
  private(set) var definitions: [String: JSONValue] = [:]

  private init(_ keywords: JSONObject, using parts: [Schema] = []) {
    self.keywords = keywords
    for part in parts { definitions.merge(part.definitions) { first, _ in first } }
  }

  var json: JSONValue { .object(keywords) }

  static let any = Schema([:])
  static let string = Schema(["type": "string"])
  static let integer = Schema(["type": "integer"])
  static let number = Schema(["type": "number"])
  static let boolean = Schema(["type": "boolean"])
  static let time = string.with("format", "date-time")
  static let bytes = string.with("format", "binary")
  static let anyObject = Schema(["type": "object"]).allowingOthers

  static func integer(_ range: ClosedRange<Int>) -> Schema {
    let schema = integer.with("minimum", JSONValue(range.lowerBound))
    return range.upperBound == .max ? schema : schema.with("maximum", JSONValue(range.upperBound))
  }

  static func number(_ range: ClosedRange<Double>) -> Schema {
    number.with("minimum", .number(JSONNumber(range.lowerBound)))
      .with("maximum", .number(JSONNumber(range.upperBound)))
  }

  static func choice(_ names: [String]) -> Schema {
    string.with("enum", .array(names.map(JSONValue.string)))
  }

  static func matching(_ pattern: String) -> Schema {
    string.with("pattern", .string("^\(pattern)$"))
  }

  static func array(_ element: Schema, count: ClosedRange<Int>? = nil) -> Schema {
    let schema = Schema(["type": "array", "items": element.json], using: [element])
    guard let count else { return schema }
    return schema.with("minItems", JSONValue(count.lowerBound))
      .with("maxItems", JSONValue(count.upperBound))
  }

  static func object(_ members: KeyValuePairs<String, Schema>) -> Schema {
    object(members: Array(members))
  }

  static func object(members: [Member]) -> Schema {
    var properties: JSONObject = [:]
    var required: [JSONValue] = []
    for (key, schema) in members {
      let isOptional = key.unicodeScalars.last == "?"
      properties[isOptional ? String(key.unicodeScalars.dropLast()) : key] = schema.json
      if !isOptional { required.append(.string(key)) }
    }
    var keywords: JSONObject = ["type": "object", "properties": .object(properties)]
    if !required.isEmpty { keywords["required"] = .array(required) }
    return Schema(keywords, using: members.map(\.value))
  }

  static func anyOf(_ choices: Schema...) -> Schema {
    Schema(["anyOf": .array(choices.map(\.json))], using: choices)
  }

  func with(_ keyword: String, _ value: JSONValue) -> Schema {
    // OpenAPI 3.0 ignores whatever stands beside a reference.
    var schema = keywords["$ref"] == nil ? self : Schema(["allOf": [json]], using: [self])
    schema.keywords[keyword] = value
    return schema
  }

  /// Only for a schema that has a type of its own.
  var orNull: Schema {
    let schema = with("nullable", true)
    return keywords["enum"]?.array.map { schema.with("enum", .array($0 + [.null])) } ?? schema
  }

  /// Says that other members are data, and not just room for later versions.
  var allowingOthers: Schema { with("additionalProperties", true) }
  var refusingOthers: Schema { with("additionalProperties", false) }

  func noting(_ description: String) -> Schema { with("description", .string(description)) }

  /// A reference to this schema, which a document then holds once.
  func named(_ name: String) -> Schema {
    var reference = Schema(["$ref": "#/components/schemas/\(name)"], using: [self])
    reference.definitions[name] = json
    return reference
  }

  /// With the schemas that it refers to, to stand outside any OpenAPI document.
  var standingAlone: JSONValue {
    with("components", ["schemas": .object(JSONObject(sorting: definitions))]).json
  }
}

extension JSONObject {
  init(sorting members: [String: JSONValue]) {
    self.init(members.sorted { $0.key < $1.key }.map { ($0.key, $0.value) })
  }
}
