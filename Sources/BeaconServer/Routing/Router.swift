import BeaconContract
import HTTPServer
import RestRouting

extension Handler {
  /// Every route that the server answers, a line for each folder.
  static let all: [Handler] = [
    CouchDBHandlers.all,
    V1Handlers.all,
    IchnaeaHandlers.all,
    MapHandlers.all,
    OGCHandlers.all,
    OpenAPI.handlers,
    OperationsHandlers.all,
  ].flatMap { $0 }
}

/// Finds the handler for a request. A literal path wins over one with a placeholder.
struct Router: Sendable {
  private let paths: [(pattern: PathPattern, handlers: [Handler])]

  init(_ handlers: [Handler]) {
    precondition(
      handlers.map(\.operation.name).sorted() == API.all.map(\.name).sorted(),
      "the handlers and the contract list different routes")
    paths = Dictionary(grouping: handlers, by: \.operation.path).map { ($0, $1) }.sorted {
      // Longest first puts the spatial query, the busiest route, at the front.
      ($0.0.placeholders.count, $1.0.segments.count) < (
        $1.0.placeholders.count, $0.0.segments.count
      )
    }
  }

  func route(_ call: inout Call) throws -> Handler {
    guard let target = RequestTarget(call.request.target) else {
      throw APIError.badRequest("The URL has a broken % escape, or one that is not UTF-8.")
    }
    call.query = target.query
    let path = CouchDBPaths.normalized(target.path)
    let method = call.request.method == .head ? .get : call.request.method
    for (pattern, handlers) in paths {
      guard let values = pattern.match(path) else { continue }
      call.dialect = handlers[0].operation.dialect
      if !values.isEmpty, let absent = CouchDBPaths.absentFeature(at: path) { throw absent }
      guard let handler = handlers.first(where: { $0.operation.method == method }) else {
        if let absent = CouchDBPaths.absentFeature(method, at: path) { throw absent }
        throw Self.wrongMethod(allowing: handlers.map(\.operation.method))
      }
      (call.handler, call.pathValues) = (handler, values)
      return handler
    }
    let relative = paths.first { $0.pattern.segments.first == path.first.map { .literal($0) } }
    call.dialect = relative?.handlers[0].operation.dialect ?? .couchDB
    if call.dialect == .couchDB { throw CouchDBPaths.refusal(method, path) }
    if call.dialect == .ichnaea { call.dialect = .native }
    throw APIError.notFound("There is no such route; /openapi.json lists them.")
  }

  private static func wrongMethod(allowing methods: [HTTPMethod]) -> Refusal {
    let allowed = (methods + (methods.contains(.get) ? [.head] : [])).map(\.rawValue).sorted()
      .joined(separator: ",")
    return Refusal(error: .methodNotAllowed("Only \(allowed) allowed"), headers: ["Allow": allowed])
  }
}
