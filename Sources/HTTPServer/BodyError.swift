/// Why a request's body could not be read.
package enum BodyError: Error, Hashable, CustomStringConvertible {
  /// It has more bytes than the limit.
  case tooLarge(limit: Int)
  /// It is not framed or compressed as its headers say; the text tells how.
  case malformed(String)
  /// It is in the named encoding, which is not gzip.
  case unsupportedEncoding(String)
  /// The server holds as many bodies as it may.
  case overloaded
  /// The client left, or was too slow.
  case interrupted

  package var description: String {
    switch self {
    case .tooLarge(let limit): "the body is larger than the limit of \(limit) bytes"
    case .malformed(let reason): reason
    case .unsupportedEncoding(let name): "the encoding \(name) is not supported; use gzip or none"
    case .overloaded: "the server is busy with other uploads"
    case .interrupted: "the body did not arrive in full"
    }
  }
}
