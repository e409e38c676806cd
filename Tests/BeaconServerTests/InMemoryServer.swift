import BeaconServer
import Foundation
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
  init(database shared: String? = nil, rules: Rules = Rules()) async throws {
    database = if let shared { shared } else { try await TestDatabase.create() }
    registry = try await Registry(connectionString: database, rules: rules) { _ in }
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
    let response = await response(method, target, bytes: bytes, key: key)
    guard case .bytes(let reply) = response.body else { return (response.status, .null) }
    return (response.status, (try? JSONNode(parsing: reply).value) ?? .null)
  }

  func response(_ method: HTTPMethod, _ target: String, bytes: [UInt8] = [], key: String = adminKey)
    async -> Response
  {
    let headers: HTTPHeaders = [
      "Authorization": "Bearer \(key)", "Content-Type": "application/json",
    ]
    return await service.respond(
      to: Request(method: method, target: target, headers: headers, body: bytes))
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

  /// The rows of each table, in order.
  func text(of tables: [String]) async throws -> [[String]] {
    try await registry.pool.withConnection { connection in
      try tables.map { table in
        try connection.query("select t::text from (select * from \(unsafe: table)) t order by 1")
          .map { try $0.get(0) }
      }
    }
  }

  struct Unsuccessful: Error {
    let status: Int
    let reply: JSONValue
  }
}

/// Beacons of one fleet, by their minors.
extension InMemoryServer {
  static let uuid = "00112233-4455-6677-8899-aabbccddeeff"

  static func path(_ minor: Int) -> String { "/v1/beacons/\(uuid):1:\(minor)" }

  /// As the index has it.
  func row(_ minor: Int) async throws -> JSONValue {
    try await send(.get, "/v1/beacons?minor=\(minor)")["rows"]?[0] ?? .null
  }

  func value(_ name: String, of minor: Int) async throws -> JSONValue? {
    try await row(minor)["value"]?[name]
  }

  /// Sends one sighting of the beacon for each object, and returns the receipt.
  @discardableResult
  func report(_ minor: Int, _ sightings: [JSONObject], key: String = adminKey) async throws
    -> JSONValue
  {
    let items = sightings.map { fields in
      var item = fields
      (item["uuid"], item["major"], item["minor"]) = (.string(Self.uuid), 1, .of(Double(minor)))
      return JSONValue.object(item)
    }
    return try await send(.post, "/v1/sightings", ["sightings": .array(items)], key: key)
  }

  func makeKey(_ role: String = "submit") async throws -> (id: Int, secret: String) {
    let issued = try await send(.post, "/v1/keys", ["name": "app", "role": .string(role)])
    return (issued["id"]?.int ?? 0, issued["key"]?.string ?? "")
  }
}

extension JSONValue {
  static func of(_ number: Double) -> JSONValue { .number(JSONNumber(number)) }

  /// The time that many seconds from now.
  static func time(in seconds: Double) -> JSONValue {
    .string(ISO8601.string(from: Date() + seconds))
  }
}
