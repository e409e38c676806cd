import RestRouting

/// How a request's headers say that its body ends.
enum Framing: Equatable {
  case length(Int)
  case chunked
  /// A proxy and libmicrohttpd might disagree on where the next request starts.
  case ambiguous

  init(_ headers: HTTPHeaders) {
    self = .length(0)
    var seen: HTTPHeaders.Field?
    // Comparing lengths first spares nearly every header the lowercasing.
    for field in headers.fields where field.name.utf8.count == 14 || field.name.utf8.count == 17 {
      switch field.name.lowercased() {
      case "content-length": self = Int(field.value).map(Framing.length) ?? .ambiguous
      case "transfer-encoding": self = field.value.lowercased() == "chunked" ? .chunked : .ambiguous
      default: continue
      }
      if let seen, seen.value != field.value {
        self = .ambiguous
        return
      }
      seen = field
    }
  }
}
