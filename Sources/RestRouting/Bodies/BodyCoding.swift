import Foundation

/// A mapper and codecs, which together turn values into bodies and back.
package struct BodyCoding: Sendable {
  package var mapper = Mapper()
  /// CouchDB labels its JSON as plain text.
  package var codecs: [MediaType: any Codec] = [
    .json: JSONCodec(), .text: JSONCodec(), .form: FormCodec(),
  ]
  package var bodyType = MediaType.json

  package init() {}

  package func setBody(
    of request: inout HTTPRequest, to value: some Encodable, as type: MediaType?, root: String?
  ) throws {
    let type = type ?? bodyType
    request.body = try codec(for: type).body(from: mapper.encode(value, at: root))
    request.headers["Content-Type"] = type.description
  }

  /// An empty body reads as `null`.
  package func json(of response: HTTPResponse) throws -> JSONNode {
    let json =
      response.body.isEmpty
      ? Data("null".utf8) : try codec(for: response.mediaType ?? .json).json(from: response.body)
    return try JSONNode(parsing: json, maxDepth: Mapper.maxDepth)
  }

  package func decode<T: Decodable>(
    _ type: T.Type, from response: HTTPResponse, at path: String?
  ) throws -> T {
    try mapper.decode(type, from: json(of: response), at: path)
  }

  private func codec(for type: MediaType) throws -> any Codec {
    guard let codec = codecs[type] ?? (type.isJSON ? codecs[.json] : nil) else {
      throw RequestError("there is no codec for a body of type \(type)")
    }
    return codec
  }
}
