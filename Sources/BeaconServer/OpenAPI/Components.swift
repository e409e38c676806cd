import RestMapping

/// What a document holds once and refers to.
struct Components {
  private var schemas: [String: JSONValue] = [:]
  private var responses: [String: JSONValue] = [:]
  private var parameters: [String: JSONValue] = [:]

  mutating func add(_ schema: Schema) -> JSONValue {
    schemas.merge(schema.definitions) { first, _ in first }
    return schema.json
  }

  mutating func add(response: JSONValue, named name: String) -> JSONValue {
    responses[name] = response
    return ["$ref": "#/components/responses/\(name)"]
  }

  mutating func add(parameter: JSONValue, named name: String) -> JSONValue {
    parameters[name] = parameter
    return ["$ref": "#/components/parameters/\(name)"]
  }

  var json: JSONValue {
    [
      "securitySchemes": [
        "bearer": ["type": "http", "scheme": "bearer", "description": "A key"],
        "basic": [
          "type": "http", "scheme": "basic", "description": "A key as any user's password",
        ],
      ], "parameters": .object(JSONObject(sorting: parameters)),
      "responses": .object(JSONObject(sorting: responses)),
      "schemas": .object(JSONObject(sorting: schemas)),
    ]
  }
}
