import BeaconContract
import HTTPServer
import RestMapping
import RestRouting

/// Describes routes of the contract in OpenAPI 3.0, as one server offers them.
struct OpenAPI {
  static let mediaType = "application/vnd.oai.openapi+json;version=3.0"

  static let handlers = [
    Handler(replying: API.openAPI) { call, _ in OpenAPI(call).describing(API.all) }
  ]

  private let serverURL: String
  private let root: PathPattern
  private let isPrivate: Bool

  /// Paths are given from `root`, with which each must start.
  init(_ call: Call, below root: PathPattern = "") {
    serverURL = call.baseURL + (root.segments.isEmpty ? "" : root.template)
    self.root = root
    isPrivate = call.service.settings.isPrivate
  }

  func describing(_ operations: [APIOperation]) -> JSONValue {
    var paths: JSONObject = [:]
    var components = Components()
    for operation in operations {
      let rest = operation.path.template.dropFirst(root.template.count).drop { $0 == "/" }
      var methods = paths["/" + rest]?.object ?? [:]
      methods[operation.method.rawValue.lowercased()] = OperationDescription(operation)
        .json(isPrivate: isPrivate, adding: &components)
      paths["/" + rest] = .object(methods)
    }
    return [
      "openapi": "3.0.3",
      "info": [
        "title": "BeaconRegistry", "version": .string(registryVersion),
        "description": """
        Where iBeacons are. Coordinates are longitude first, and distances are metres. \
        Roles are read, submit and admin; each includes those before it.
        """,
      ], "servers": [["url": .string(serverURL)]], "paths": .object(paths),
      "components": components.json,
    ]
  }
}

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
