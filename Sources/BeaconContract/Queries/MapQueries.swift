package import Foundation
import RestMapping
package import RestRouting

/// `GET /v1/clusters`.
package struct ClusterQuery: Hashable, Sendable {
  package var filter: BeaconFilter
  package var zoom: Int
  package var isBrief = false
  /// Has each cluster count those that need a visit.
  package var silentSince: Date?

  package init(filter: BeaconFilter, zoom: Int) {
    self.filter = filter
    self.zoom = zoom
  }
}

extension ClusterQuery: EndpointInput {
  private static let zoom = Parameter(
    "zoom", .integer(0...30), "The web map zoom level, at which cells are 64 pixels wide")
  private static let silentSince = Parameter(
    "silent_since", .time,
    "Gives each cluster needs_visit: how many are flagged, or active and not heard since this time")

  package static let parameters = BeaconFilter.parameters + [zoom, silentSince, .brief]

  package init(pathValues: [String], query: Query) throws {
    filter = try BeaconFilter(pathValues: [], query: query)
    zoom = try query.integer(Self.zoom) ?? 0
    silentSince = try query.time(Self.silentSince)
    isBrief = try query.boolean(.brief) ?? false
  }

  package var query: Query {
    var query = filter.query
    query[Self.zoom] = zoom.description
    query[Self.silentSince] = silentSince.map(ISO8601.string(from:))
    query[.brief] = isBrief ? "true" : nil
    return query
  }
}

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
