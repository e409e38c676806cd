import RestMapping
import TestServer
import TestSupport

extension JSONValue {
  /// The value at a path such as `rows.0.value.name`, or null.
  func at(_ path: String) -> JSONValue {
    path.split(separator: ".").reduce(self) { value, step in
      Int(step).flatMap { value[$0] } ?? value[String(step)] ?? .null
    }
  }

  var list: [JSONValue] { array ?? [] }
  var text: String { string ?? "" }
  var rows: [JSONValue] { at("rows").list }
  var ids: [String] { rows.map { $0.at("id").text } }
  var minors: [Int] { rows.compactMap { $0.at("value.minor").int } }
}

extension RawConnection.Reply {
  /// Such as `404 not_found`.
  var error: String { "\(status) \(json.at("error").text)" }
  var reason: String { json.at("reason").text }
  var tag: String { headers["etag"] ?? "" }
}
