import RestMapping
package import RestRouting

/// GeoCouch's query. Its world is a flat plane with no edges, so its boxes are not `BoundingBox`es.
package struct SpatialQuery: Hashable, Sendable {
  package struct Rectangle: Hashable, Sendable {
    package var west: Double, south: Double, east: Double, north: Double

    package init(west: Double, south: Double, east: Double, north: Double) {
      (self.west, self.south, self.east, self.north) = (west, south, east, north)
    }

    fileprivate var isUpright: Bool { west <= east && south <= north }
    fileprivate var text: String { "\(west),\(south),\(east),\(north)" }
  }

  package var box: Rectangle?
  package var planeBounds: Rectangle?
  /// From `start_range` and `end_range`. An open side is infinite.
  package var range: Rectangle?
  package var countsOnly = false
  package var limit: Int?
  package var skip = 0
  package var allowsStale = false

  package init(box: Rectangle? = nil) {
    self.box = box
  }

  /// The upright rectangles to search, which never overlap.
  package var rectangles: [Rectangle] {
    guard let box else {
      let plane = Rectangle(west: -.infinity, south: -.infinity, east: .infinity, north: .infinity)
      return [range ?? plane].filter(\.isUpright)
    }
    guard !box.isUpright, let plane = planeBounds else { return [box] }
    func spans(_ start: Double, _ end: Double, _ least: Double, _ most: Double) -> [(
      Double, Double
    )] {
      start <= end ? [(start, end)] : [(start, most), (least, end)]
    }
    let pieces = spans(box.west, box.east, plane.west, plane.east).flatMap { x in
      spans(box.south, box.north, plane.south, plane.north).map { y in
        Rectangle(west: x.0, south: y.0, east: x.1, north: y.1)
      }
    }
    return pieces.filter(\.isUpright)
  }
}

extension SpatialQuery: EndpointInput {
  private static let box = Parameter("bbox", .box, "west,south,east,north on a flat plane")
  private static let planeBounds = Parameter(
    "plane_bounds", .box, "The plane's edges, at which a flipped `bbox` wraps")
  private static let start = Parameter(
    "start_range", .text, "[west,south]; null leaves a side open")
  private static let end = Parameter("end_range", .text, "[east,north]; null leaves a side open")
  private static let count = Parameter("count", .choice(["true"]), "Answer with the count alone")
  private static let limit = Parameter("limit", .integer(1...Int.max), "Rows at most")
  private static let stale = Parameter(
    "stale", .choice(["ok", "update_after"]), "Answer without asking the database for news")

  package static let parameters = [box, planeBounds, start, end, count, limit, .skip, stale]

  package init(pathValues: [String], query: Query) throws {
    box = try Self.rectangle(Self.box, in: query)
    planeBounds = try Self.rectangle(Self.planeBounds, in: query)
    if let box, !box.isUpright, planeBounds == nil {
      throw APIError.badQuery("bbox is flipped: add plane_bounds to say where the plane wraps")
    }
    do throws(InvalidValue) {
      range = try Self.range(in: query)
      countsOnly = try query.choice(Self.count) != nil
      limit = try query.integer(Self.limit)
      skip = try query.integer(.skip) ?? 0
      allowsStale = try query.choice(Self.stale) != nil
    } catch {
      throw APIError.badQuery(error.reason)
    }
    if box != nil, range != nil {
      throw APIError.badQuery("give either bbox, or start_range and end_range")
    }
  }

  package var query: Query {
    func corner(_ edges: Double...) -> String {
      "[\(edges.map { $0.isFinite ? "\($0)" : "null" }.joined(separator: ","))]"
    }
    var query: Query = [:]
    query[Self.box] = box?.text
    query[Self.planeBounds] = planeBounds?.text
    query[Self.start] = range.map { corner($0.west, $0.south) }
    query[Self.end] = range.map { corner($0.east, $0.north) }
    query[Self.count] = countsOnly ? "true" : nil
    query[Self.limit] = limit?.description
    query[.skip] = skip > 0 ? skip.description : nil
    query[Self.stale] = allowsStale ? "ok" : nil
    return query
  }

  private static func rectangle(_ parameter: Parameter, in query: Query) throws -> Rectangle? {
    guard let text = query[parameter] else { return nil }
    if let edges = SIMD4<Double>(plainNumbers: text) {
      return Rectangle(west: edges[0], south: edges[1], east: edges[2], north: edges[3])
    }
    var reason: String {
      "\(parameter.name) \(text.quoted) is not four numbers: west,south,east,north"
    }
    guard let list = try? JSONNode(parsing: Array("[\(text)]".utf8)) else {
      throw APIError.badRequest(reason)
    }
    var edges = list.elements
    guard list.count == 4, let west = edges.next()?.double, let south = edges.next()?.double,
      let east = edges.next()?.double, let north = edges.next()?.double
    else { throw APIError.badQuery(reason) }
    return Rectangle(west: west, south: south, east: east, north: north)
  }

  private static func range(in query: Query) throws(InvalidValue) -> Rectangle? {
    let low = try query.value(start) { try corner($0, open: -.infinity) }
    let high = try query.value(end) { try corner($0, open: .infinity) }
    if low == nil, high == nil { return nil }
    guard let low, let high else {
      throw InvalidValue("start_range and end_range must be given together")
    }
    return Rectangle(west: low[0], south: low[1], east: high[0], north: high[1])
  }

  private static func corner(_ text: String, open: Double) throws -> [Double] {
    if let list = try? JSONNode(parsing: Array(text.utf8)), list.kind == .array, list.count == 2 {
      let edges = list.elements.compactMap { $0.kind == .null ? open : $0.double }
      if edges.count == 2 { return edges }
    }
    throw InvalidValue("\(text.quoted) is not a JSON array of two numbers or nulls")
  }
}
