package import RestMapping
import RestRouting

extension API {
  /// The routes of OGC API Features, Part 1, on the one collection `beacons`.
  package enum OGC {
    package typealias Read<Input: EndpointInput> = Endpoint<Input, Void, JSONValue>

    package static let landing: Read<NoInput> = read("ogc", "The landing page")
    package static let definition: Read<NoInput> = read("ogc/api", "These routes alone, in OpenAPI")
    package static let conformance: Read<NoInput> = read(
      "ogc/conformance", "List the conformance classes")
    package static let collections: Read<NoInput> = read("ogc/collections", "List collections")
    package static let collection: Read<NoInput> = read(
      "ogc/collections/beacons", "Describe the collection of beacons that have a position")
    package static let schema: Read<NoInput> = read(
      "ogc/collections/beacons/schema", "Describe a feature's columns")
    package static let features: Read<FeatureQuery> = read(
      "ogc/collections/beacons/items", "List features in id order")
    package static let feature: Read<FeatureID> = read(
      "ogc/collections/beacons/items/{id}", "Read a feature")

    static let all =
      [landing, definition, conformance, collections, collection, schema].map(\.operation)
      + [features.operation, feature.operation]

    private static func read<Input>(_ path: PathPattern, _ summary: String) -> Read<Input> {
      Read(
        .get, path, .role(.read), dialect: .ogc, parameters: Input.parameters + [.format], summary)
    }
  }
}

extension Parameter {
  /// Not in the standard, but many of its clients send it.
  package static let format = Parameter("f", .choice(["json", "geojson"]), "Changes nothing")
}
