import Gzip

/// The `Content-Encoding` of a request.
enum ContentCoding {
  case identity, gzip

  init(_ header: String?) throws(BodyError) {
    switch header?.lowercased().filter({ !$0.isWhitespace }) ?? "" {
    case "", "identity": self = .identity
    case "gzip", "x-gzip": self = .gzip
    case let other: throw .unsupportedEncoding(String(other.prefix(40)))
    }
  }

  /// The most that a body of `limit` bytes can take as sent: gzip enlarges what it cannot shrink.
  func wireLimit(for limit: Int) -> Int {
    self == .identity ? limit : min(limit, .max / 2) + limit / 1_000 + 1_024
  }

  func decode(_ bytes: [UInt8], limit: Int, lease: BodyBudget.Lease) async throws(BodyError)
    -> [UInt8]
  {
    guard self == .gzip, !bytes.isEmpty else { return bytes }
    do {
      return try await offloaded {
        let inflater = Inflater()
        inflater.feed(bytes)
        var body: [UInt8] = []
        while let piece = try inflater.next() {
          guard body.count + piece.count <= limit else { throw BodyError.tooLarge(limit: limit) }
          guard lease.grow(by: piece.count) else { throw BodyError.overloaded }
          body += piece
        }
        try inflater.finish()
        return body
      }
    } catch {
      throw error as? BodyError ?? .malformed("\(error)")
    }
  }
}
