import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping
import RestRouting

/// OGC API Features, Part 1. This file has the pages that lead a client to the features.
enum OGCHandlers {
  typealias Routes = API.OGC

  static let all =
    features + [
      handler(Routes.landing) { call, _ in
        let links = [
          call.link("self", to: Routes.landing),
          call.link("service-desc", to: Routes.definition, type: OpenAPI.mediaType),
          call.link("conformance", to: Routes.conformance),
          call.link("data", to: Routes.collections),
        ]
        return try call.json(
          ["title": "BeaconRegistry", "description": "Where iBeacons are", "links": .array(links)]
            as JSONValue)
      },

      handler(Routes.definition) { call, _ in
        let operations = API.all.filter { $0.dialect == .ogc }
        let definition = OpenAPI(call, below: Routes.landing.operation.path).describing(operations)
        return try call.json(definition, headers: ["Content-Type": OpenAPI.mediaType])
      },

      handler(Routes.conformance) { call, _ in
        let classes = ["core", "oas30", "geojson"].map {
          JSONValue.string("http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/\($0)")
        }
        return try call.json(["conformsTo": .array(classes)] as JSONValue)
      },

      handler(Routes.collections) { call, _ in
        let links: JSONValue = [call.link("self", to: Routes.collections)]
        return try await call.json(
          ["links": links, "collections": [call.collection()]] as JSONValue)
      },

      handler(Routes.collection) { call, _ in try await call.json(call.collection()) },

      handler(Routes.schema) { call, _ in
        let schema = try await Feature.schema(ofAllIn: call.snapshot())
        return try call.json(schema.standingAlone, headers: ["Content-Type": Schema.mediaType])
      },
    ]

  /// Refuses a format that the server does not have, rather than answering in another.
  static func handler<Input>(
    _ route: Routes.Read<Input>,
    _ answer: @escaping @Sendable (Call, Input) async throws -> Response
  ) -> Handler {
    Handler(route) { call, input in
      _ = try call.query.choice(.format)
      return try await answer(call, input)
    }
  }
}

extension Call {
  func link<Input>(
    _ relation: String, to route: API.OGC.Read<Input>, _ input: Input,
    type: String = "application/json"
  ) -> JSONValue {
    ["href": .string(baseURL + route.link(input)), "rel": .string(relation), "type": .string(type)]
  }

  func link(_ relation: String, to route: API.OGC.Read<NoInput>, type: String = "application/json")
    -> JSONValue
  {
    link(relation, to: route, NoInput(), type: type)
  }

  fileprivate func collection() async throws -> JSONValue {
    let everything = try FeatureQuery(pathValues: [], query: [:])
    let crs: JSONValue = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
    var collection: JSONObject = [
      "id": "beacons", "title": "Beacons", "description": "iBeacons that have a position",
      "itemType": "feature", "crs": [crs],
      "links": [
        link("self", to: API.OGC.collection),
        link("items", to: API.OGC.features, everything, type: Feature.mediaType),
        link("describedby", to: API.OGC.schema, type: Schema.mediaType),
        // GDAL 3.6 knows only this spelling.
        link("describedBy", to: API.OGC.schema, type: Schema.mediaType),
      ],
    ]
    if let edges = try await snapshot().extent() {
      let box = JSONValue.array(edges.map { .number(JSONNumber($0)) })
      collection["extent"] = ["spatial": ["bbox": [box], "crs": crs]]
    }
    return .object(collection)
  }
}

extension Snapshot {
  /// West, south, east and north of the beacons on the map. Nil when there are none.
  fileprivate func extent() async throws -> [Double]? {
    let boxes = try await clusters(ClusterQuery(filter: BeaconFilter(), zoom: 0)).clusters.map(
      \.bbox)
    let edges = [
      boxes.map(\.west).min(), boxes.map(\.south).min(), boxes.map(\.east).max(),
      boxes.map(\.north).max(),
    ]
    return boxes.isEmpty ? nil : edges.compactMap { $0 }
  }
}

/// An error in the form of OGC API Features 1.0.
struct OGCError: Encodable {
  let code: String
  let description: String

  init(_ error: APIError) {
    code = error.name
    description = error.reason
  }
}
