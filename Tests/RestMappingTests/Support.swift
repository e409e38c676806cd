import Foundation
import RestMapping

extension Mapper {
  static let lenient = Mapper(coercion: .lenient)

  func read<T: Decodable>(_ type: T.Type = T.self, _ json: String, at path: String? = nil) throws
    -> T
  {
    try decode(type, from: Data(json.utf8), at: path)
  }

  func text(_ value: some Encodable) throws -> String {
    String(decoding: try encode(value), as: UTF8.self)
  }
}

/// The description of what `body` throws, which must be a `MappingError`.
func failure(_ body: () throws -> Any) -> String {
  do {
    return "no error, but \(try body())"
  } catch {
    return (error as? MappingError)?.description ?? "a foreign error: \(error)"
  }
}
