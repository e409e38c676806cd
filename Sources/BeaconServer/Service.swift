import BeaconContract
package import BeaconRegistry
package import Foundation
package import HTTPServer
import RestRouting
package import Webhooks

/// Turns each request into a response: route it, check its key, handle it, log it.
package final class Service: Sendable {
  let registry: Registry
  let settings: Settings
  let metrics = Metrics()
  let map: MapSite
  let files = FileDesk()
  private let log: Log
  private let router = Router(Handler.all)
  let gate: Gate
  private let cors: CORS

  package init(registry: Registry, settings: Settings, log: Log) {
    self.registry = registry
    self.settings = settings
    self.log = log
    map = MapSite(settings: settings)
    gate = Gate(settings: settings)
    cors = CORS(origins: settings.corsOrigins)
  }

  /// Starts a server that this service answers for.
  package func listen(_ configuration: Server.Configuration) throws -> Server {
    var configuration = configuration
    configuration.gauges = metrics.server
    configuration.overloadResponse = Call(
      service: self, request: Request(method: .get, target: "/")
    )
    .failure(.unavailable("The server is overloaded."))
    let server = try Server(configuration: configuration) { await self.respond(to: $0) }
    registry.follower.askForNews(
      on: ServingThreads(
        count: configuration.threads, current: server.currentThread, inputWait: server.inputWait,
        lull: server.lull))
    return server
  }

  /// It needs no socket, so a test can call it with a `Request` of its own.
  package func respond(to request: Request) async -> Response {
    var call = Call(service: self, request: request)
    var response = await answer(&call)
    // GDAL's driver opens nothing else.
    if call.dialect == .couchDB { response.headers.append("Server", "CouchDB/1.6.1 (beacond)") }
    cors.allow(request, toRead: &response)
    let seconds = (.now - request.arrival) / .seconds(1)
    metrics.count(call.handler, status: response.status, seconds: seconds)
    log.request(request, status: response.status, keyID: call.key?.id, seconds: seconds)
    return response
  }

  private func answer(_ call: inout Call) async -> Response {
    if let preflight = cors.preflight(call.request) { return preflight }
    do {
      let handler = try router.route(&call)
      try await gate.admit(&call, to: handler.operation)
      return try await handler.run(call)
    } catch let refusal as Refusal {
      return call.failure(refusal.error, headers: refusal.headers)
    } catch {
      if let known = APIError(error) {
        if known.status == 503 { log.outage(error) }
        return call.failure(known)
      }
      if error is CancellationError { return call.failure(.clientGone) }
      log.event("\(call.handler?.operation.name ?? "a request") failed: \(error)", level: .error)
      return call.failure(.serverFault)
    }
  }
}

/// An error that comes with headers.
struct Refusal: Error {
  let error: APIError
  let headers: HTTPHeaders
}

extension APIError {
  /// Nobody receives this; the status is for the log, and is the one that nginx logs.
  static let clientGone = APIError(
    status: 499, name: "client_closed_request", reason: "The client went away.")
}

/// What the operator has chosen about how requests are answered.
package struct Settings: Sendable {
  /// Whether reading needs a key.
  package var isPrivate = false
  /// An admin key that works without being in the database.
  package var adminKey: String?
  /// Origins whose pages may call the API; `*` is any.
  package var corsOrigins: [String] = []
  /// The address that clients use, when a proxy stands in front.
  package var publicURL: URL?
  package var isTLS = false
  /// Requests a second for each key.
  package var rateLimit: Double?
  /// Sightings a second for each key.
  package var sightingLimit: Double?
  /// Requests a second for each address that sends no valid key.
  package var keylessLimit: Double?
  /// How many proxies in a row add to `X-Forwarded-For`.
  package var proxies = 0
  /// Where hooks may connect.
  package var hookRule = AddressRule()
  /// The base map's tile template. Nil for no base map.
  package var tileURL: String?
  package var tileAttribution = ""
  package var leafletDirectory = "/usr/share/javascript/leaflet"

  package init() {}
}
