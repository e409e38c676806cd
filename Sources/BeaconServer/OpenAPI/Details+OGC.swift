import BeaconContract

extension Details {
  static let ogc: [(APIOperation, Details)] = [
    (API.OGC.landing.operation, Details(to: .landing)),
    (API.OGC.definition.operation, Details(.anyObject, as: OpenAPI.mediaType)),
    (API.OGC.conformance.operation, Details(to: .object(["conformsTo": .array(.string)]))),
    (API.OGC.collections.operation, Details(to: .collections)),
    (API.OGC.collection.operation, Details(to: .collection)),
    (API.OGC.schema.operation, Details(.anyObject, as: Schema.mediaType)),
    (API.OGC.features.operation, Details(.features, as: Feature.mediaType)),
    (API.OGC.feature.operation, Details(.feature, as: Feature.mediaType)),
  ]

  private init(_ reply: Schema, as mediaType: String) {
    self.init(reply: Content(schema: reply, mediaTypes: [mediaType]))
  }
}

extension Schema {
  static let link = object(["href": string, "rel": string, "type": string]).named("Link")
  static let ogcError = object(["code": string, "description": string]).named("OGCError")

  fileprivate static let landing = object([
    "title": string, "description": string, "links": array(link),
  ])
  fileprivate static let collection = object([
    "id": string, "title": string, "description": string, "itemType": string, "crs": array(string),
    "links": array(link),
    "extent?": object(["spatial": object(["bbox": array(box), "crs": string])]),
  ]).named("Collection")
  fileprivate static let collections = object([
    "links": array(link), "collections": array(collection),
  ])
  fileprivate static let feature = Feature.schema().named("Feature")
  fileprivate static let features = object([
    "type": choice(["FeatureCollection"]), "numberMatched?": count.noting("On the first page"),
    "numberReturned": count, "links": array(link), "features": array(feature),
  ]).named("FeatureCollection")
}
