import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping
import RestRouting

/// Reading a body. Each limit and each mistake gets a 4xx that names it.
extension Call {
  func body(limit: Int = Limits.bodyBytes, of subject: String = "body") async throws -> [UInt8] {
    let bytes = try await receiveBody(limit: limit, of: subject)
    // A sender can hold a body back for hours, and must not outlast the key that let it in.
    guard registry.follower.latest?.stillAdmits(keyHash) != false else { throw APIError.wrongKey }
    return bytes
  }

  private func receiveBody(limit: Int, of subject: String) async throws -> [UInt8] {
    do {
      return try await request.body(limit: limit)
    } catch {
      switch error {
      case .tooLarge:
        throw APIError.tooLarge("The \(subject) is larger than the limit of \(limit >> 20) MiB.")
      case .malformed(let cause): throw APIError.badRequest("The body cannot be read: \(cause)")
      case .unsupportedEncoding(let name):
        throw APIError.badContentType("Content-Encoding \(name.quoted) is not gzip or identity.")
      case .overloaded: throw APIError.unavailable("The server is overloaded.")
      case .interrupted: throw APIError.clientGone
      }
    }
  }

  /// The body, which must be a JSON object whatever its `Content-Type` says.
  func object() async throws -> JSONNode {
    try Self.object(in: await body())
  }

  static func object(in bytes: [UInt8]) throws -> JSONNode {
    let root: JSONNode
    do {
      root = try JSONNode(parsing: bytes, maxDepth: Limits.nesting)
    } catch {
      throw APIError.badRequest("The body is not usable JSON: \(error)")
    }
    guard root.kind == .object else { throw APIError.badRequest("The body must be a JSON object.") }
    return root
  }

  /// The same, for a body that is one record rather than a batch.
  func record() async throws -> JSONNode {
    let record = try await object()
    guard !record.isOversized else { throw APIError.tooLarge(JSONNode.oversized.reason) }
    return record
  }

  /// CouchDB insists on this for some routes.
  func requireJSONType() throws {
    let type = request.headers["Content-Type"]?.prefix { $0 != ";" && $0 != " " }.lowercased()
    guard type == "application/json" else {
      throw APIError.badContentType("Content-Type must be application/json")
    }
  }
}

extension JSONNode {
  /// The items of a batch, left undecoded so that each can fail alone.
  func batch(_ field: String) throws -> [JSONNode] {
    guard let list = self[field], list.kind == .array else {
      throw APIError.badRequest("The body must hold an array named \(field.quoted).")
    }
    guard list.count <= Limits.batchItems else {
      throw APIError.tooLarge(
        "The batch has \(list.count) items, more than the limit of \(Limits.batchItems).")
    }
    return Array(list.elements)
  }

  func decoded<Value: Decodable>(_ type: Value.Type) -> Result<Value, InvalidValue> {
    guard !isOversized else { return .failure(Self.oversized) }
    return Result { try Mapper().decode(type, from: self) }.mapError { InvalidValue("\($0)") }
  }

  /// Asked before decoding, since values take a hundred times the room of their text.
  fileprivate var isOversized: Bool {
    guard byteCount > Limits.documentBytes else { return false }
    var compact: [UInt8] = []
    appendCompact(to: &compact)
    return compact.count > Limits.documentBytes
  }

  fileprivate static let oversized = InvalidValue(
    "The record is larger than the limit of \(Limits.documentBytes >> 20) MiB.")
}
