import BeaconContract
import RestMapping
import RestRouting

/// One route as OpenAPI describes it.
struct OperationDescription {
  private let operation: APIOperation
  private let details: Details

  private static let meanings = [
    200: "Done", 201: "Created", 202: "Accepted", 302: "See `Location`",
    304: "Unchanged since the tag in `If-None-Match`",
    400: "The request is malformed or unsupported",
    401: "The key is missing, wrong, revoked or expired", 403: "The key may not do this",
    404: "Not found",
    409: "The revision is not the current one", 412: "A precondition does not hold",
    413: "The request is past a limit", 415: "The body's type or encoding is not taken",
    429: "Past a rate limit", 503: "Overloaded, or without a database",
  ]

  init(_ operation: APIOperation) {
    self.operation = operation
    details = Details(of: operation)
  }

  func json(isPrivate: Bool, adding components: inout Components) -> JSONValue {
    var json: JSONObject = [
      "operationId": .string(id), "tags": [.string(family)], "summary": .string(operation.summary),
      "security": [],
    ]
    if let role = operation.access.role {
      let isOptional = role == .read && !isPrivate
      let others = operation.access == .editor ? ", or a key that edits the venue" : ""
      json["description"] = .string(
        isOptional ? "Needs no key." : "Needs the role \(role)\(others).")
      json["security"] = .array([["bearer": []], ["basic": []]] + (isOptional ? [[:]] : []))
      json["x-role"] = .string(role.rawValue)
    }
    json["parameters"] = .array(parameters(adding: &components))
    json["requestBody"] = details.body.map {
      ["required": true, "content": content($0, or: ["application/json"], adding: &components)]
    }
    json["responses"] = .object(
      JSONObject(statuses.map { ("\($0)", response($0, adding: &components)) }))
    return .object(json)
  }

  /// Such as `getV1BeaconsById`.
  private var id: String {
    let words = operation.path.segments.flatMap { segment -> [Substring] in
      switch segment {
      case .literal(let text): text.split { !$0.isLetter && !$0.isNumber }
      case .placeholder(let name): ["by", name[...]]
      }
    }
    return operation.method.rawValue.lowercased()
      + (words.isEmpty ? ["root"] : words).map { $0.prefix(1).uppercased() + $0.dropFirst() }
      .joined()
  }

  private var family: String {
    switch operation.dialect {
    case .native: "Registry"
    case .couchDB: "CouchDB"
    case .ichnaea: "Ichnaea"
    case .ogc: "OGC"
    case .page: "Map"
    }
  }

  private var statuses: [Int] {
    var statuses = operation.statuses + details.statuses + [400, 503]
    if let role = operation.access.role {
      statuses += role == .read ? [401, 429] : [401, 403, 429]
    }
    if !operation.path.placeholders.isEmpty { statuses.append(404) }
    if details.body != nil { statuses += [413, 415] }
    return Set(statuses).sorted()
  }

  /// What `{id}` stands for, by the collection that it is in.
  private var idSchema: Schema {
    let segments = operation.path.segments
    if segments.contains(.literal("beacons")) { return .beaconID }
    if segments.contains(.literal("history")) { return .integer }
    return segments.contains(.literal("keys")) ? .integer : .string.with("minLength", 1)
  }

  private func parameters(adding components: inout Components) -> [JSONValue] {
    var list: [JSONValue] = operation.path.placeholders.map { name in
      let schema = name == "id" ? idSchema : Schema.string.with("minLength", 1)
      return [
        "name": .string(name), "in": "path", "required": true, "schema": components.add(schema),
      ]
    }
    list += operation.parameters.map { query($0, adding: &components) }
    let headers = [("If-Match", details.isGuarded), ("If-None-Match", statuses.contains(304))]
    for (name, isRead) in headers where isRead {
      let header: JSONValue = [
        "name": .string(name), "in": "header", "description": "An `ETag` from an earlier reply",
        "schema": Schema.string.json,
      ]
      list.append(components.add(parameter: header, named: name))
    }
    return list
  }

  private func query(_ parameter: Parameter, adding components: inout Components) -> JSONValue {
    var schema = Schema(parameter.kind)
    let isPageSize = operation.dialect == .ogc && parameter.name == FeatureQuery.limit.name
    if isPageSize { schema = schema.with("default", JSONValue(Limits.defaultPageRows)) }
    if operation.dialect == .ogc, case .box = parameter.kind { schema = .boxWithAnyHeights }
    let json: JSONValue = [
      "name": .string(parameter.name), "in": "query", "description": .string(parameter.summary),
      "required": .bool(parameter.isRequired), "style": "form", "explode": false,
      "schema": components.add(schema),
    ]
    // QGIS looks for the largest page at this place alone.
    return isPageSize ? components.add(parameter: json, named: parameter.name) : json
  }

  private func response(_ status: Int, adding components: inout Components) -> JSONValue {
    var response: JSONObject = ["description": .string(Self.meanings[status] ?? "")]
    let jsonTypes = ["application/json"] + (operation.dialect == .couchDB ? ["text/plain"] : [])
    guard status >= 400 else {
      if status < 300 {
        response["content"] = details.reply.map { content($0, or: jsonTypes, adding: &components) }
      }
      if status < 300, statuses.contains(304) {
        response["headers"] = ["ETag": ["schema": Schema.string.json]]
      }
      return .object(response)
    }
    if status == 429 || status == 503 {
      response["headers"] = ["Retry-After": ["required": true, "schema": Schema.integer.json]]
    }
    let error: Schema =
      operation.dialect == .ichnaea ? .ichnaeaError : operation.dialect == .ogc ? .ogcError : .error
    response["content"] = content(Content(schema: error), or: jsonTypes, adding: &components)
    return components.add(response: .object(response), named: "\(family)\(status)")
  }

  private func content(
    _ content: Content, or jsonTypes: [String], adding components: inout Components
  )
    -> JSONValue
  {
    let media: JSONValue = ["schema": components.add(content.schema)]
    let types = content.mediaTypes.isEmpty ? jsonTypes : content.mediaTypes
    return .object(JSONObject(types.map { ($0, $0 == "text/event-stream" ? [:] : media) }))
  }
}

extension Schema {
  fileprivate static let boxWithAnyHeights = array(number, count: 4...6)
    .with("oneOf", [["maxItems": 4], ["minItems": 6]])

  fileprivate init(_ kind: Parameter.Kind) {
    self =
      switch kind {
      case .text: .string
      case .time: .time
      case .uuid: .uuid
      case .boolean: .boolean
      case .box: .box
      case .integer(let range): .integer(range)
      case .number(let range): .number(range)
      case .choice(let names): .choice(names)
      }
  }
}
