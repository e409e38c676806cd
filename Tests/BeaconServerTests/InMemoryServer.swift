import BeaconServer
import HTTPServer
import Postgres
import RestMapping
import RestRouting
import TestDatabase

@testable import BeaconRegistry

/// The whole service on a real database, called with values rather than through a socket.
struct InMemoryServer {
  static let adminKey = "an admin key for the tests"

  let registry: Registry
  let database: String
  private let service: Service

  /// Pass another server's `database` to run beside it.
  init(database shared: String? = nil) async throws {
    database = if let shared { shared } else { try await TestDatabase.create() }
    registry = try await Registry(connectionString: database) { _ in }
    var settings = Settings()
    settings.adminKey = Self.adminKey
    service = Service(registry: registry, settings: settings, log: Log(format: .text))
  }

  @discardableResult
  func call(
    _ method: HTTPMethod, _ target: String, _ body: JSONValue? = nil, key: String = adminKey
  )
    async throws -> (status: Int, json: JSONValue)
  {
    try await call(method, target, bytes: Array((body?.description ?? "").utf8), key: key)
  }

  @discardableResult
  func call(_ method: HTTPMethod, _ target: String, bytes: [UInt8], key: String = adminKey)
    async throws -> (status: Int, json: JSONValue)
  {
    let headers: HTTPHeaders = [
      "Authorization": "Bearer \(key)", "Content-Type": "application/json",
    ]
    let response = await service.respond(
      to: Request(method: method, target: target, headers: headers, body: bytes))
    guard case .bytes(let reply) = response.body else { return (response.status, .null) }
    return (response.status, (try? JSONNode(parsing: reply).value) ?? .null)
  }

  /// The JSON of a request that must succeed.
  @discardableResult
  func send(
    _ method: HTTPMethod, _ target: String, _ body: JSONValue? = nil, key: String = adminKey
  )
    async throws -> JSONValue
  {
    let (status, json) = try await call(method, target, body, key: key)
    guard (200..<300).contains(status) else { throw Unsuccessful(status: status, reply: json) }
    return json
  }

  /// Changes the database behind the server's back.
  func execute(_ script: String) async throws {
    try await registry.pool.withConnection { try $0.execute(script: script) }
  }

  struct Unsuccessful: Error {
    let status: Int
    let reply: JSONValue
  }
}
