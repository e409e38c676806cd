package import RestRouting

/// `GET /map/download`.
package struct MapDownload: EndpointInput, Hashable {
  private static let format = Parameter("format", .choice(["csv", "geojson"]), "csv by default")

  package static let parameters = BeaconFilter.parameters + [format]

  package let filter: BeaconFilter
  package let isGeoJSON: Bool

  package init(pathValues: [String], query: Query) throws {
    filter = try BeaconFilter(pathValues: [], query: query)
    isGeoJSON = try query.choice(Self.format) == "geojson"
  }

  package var query: Query {
    var query = filter.query
    query[Self.format] = isGeoJSON ? "geojson" : nil
    return query
  }
}
