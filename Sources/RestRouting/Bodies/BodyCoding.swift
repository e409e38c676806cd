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
    guard !response.body.isEmpty else { return try JSONNode(parsing: Data("null".utf8)) }
    let codec = try codec(for: response.mediaType ?? .json)
    func read(_ body: Data) throws -> JSONNode {
      try JSONNode(parsing: codec.json(from: body), maxDepth: Mapper.maxDepth)
    }
    do {
      return try read(response.body)
    } catch {
      // The charset comes second, since servers often put their default label on UTF-8.
      guard let text = response.textInOtherCharset else { throw error }
      return try read(Data(text.utf8))
    }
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
