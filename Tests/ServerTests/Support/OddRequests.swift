import BeaconContract
import RestRouting
import TestSupport

/// Seeded requests for every route, near enough to right that many get past the first check.
struct OddRequests {
  private let fleet: Fleet
  private var random = SeededGenerator(seed: 5)

  private static let numbers = [
    "0", "1", "-1", "2.5", "-0.0", "90", "-180", "65535", "1e-320", "1e308", "-1e308", "1e999",
    "9223372036854775807", "-9223372036854775808", "99999999999999999999", "1760000000000",
  ]
  private static let words = [
    "", "a", "true", "ok", "now", "retired", "admin", "Point", "_design/", "_design/a", "_x", "é",
    "1-a", "0-0", "-1-a", "1-", "9007199254740991-f", "99999999999999999999-a", "0000-01-01",
    "9999-12-31T23:59:59Z", "2025-01-01T00:00:00.0005Z", "c2:00:00:00:00:01", "\0", "'; --",
  ]
  private static let fields = [
    "_id", "_rev", "_deleted", "_attachments", "loc", "geometry", "type", "coordinates", "lat",
    "lon", "latitude", "longitude", "name", "floor", "status", "properties", "accuracy", "rssi",
    "tx_power", "battery", "mac", "observed_at", "observed", "estimate", "sightings", "last_seen",
    "flags", "timestamp", "position", "age", "speed", "signalStrength", "role", "major", "keys",
  ]

  init(fleet: Fleet) {
    self.fleet = fleet
  }

  mutating func next() -> (method: String, target: String, body: String, headers: [String: String])
  {
    let operation = pick(API.all + API.all.filter { $0.method != .get })
    let path = operation.path.print(operation.path.placeholders.map { _ in id() })
    var query: Query = [:]
    // Nothing here may ask a feed to wait.
    for parameter in operation.parameters where !["feed", "wait"].contains(parameter.name) {
      if chance(in: 3) { query[parameter.name] = text(for: parameter.kind) }
    }
    let header = pick(["If-Match", "If-None-Match", "Accept", "X-Forwarded-Prefix"])
    let headers = chance(in: 6) ? [header: pick(Self.words).filter { $0 != "\0" }] : [:]
    let body = operation.body == Void.self ? "" : body(for: path)
    return (operation.method.rawValue, "/\(path)?\(query.encoded)", body, headers)
  }

  private mutating func body(for path: String) -> String {
    let minor = pick(Array(0..<8))
    let items = (0..<4).map { _ in fleet.item(minor, at: Point(10, 50), members(count: 1)) }
    switch path {
    case "v1/sightings": return batch("sightings", items)
    case "v1/beacons":
      return batch("beacons", items + [fleet.item(minor, #""observed":{\#(members(count: 3))}"#)])
    case "v1/lookup": return batch("ids", [quoted(id())])
    case "places/_all_docs": return batch("keys", [quoted(id()), value()])
    case "places/_bulk_docs":
      return batch("docs", (0..<3).map { _ in #"{"_id":\#(quoted(id())),\#(members(count: 2))}"# })
    case "v1/geolocate", "v2/geosubmit":
      let heard = #""bluetoothBeacons":[\#(fleet.entry(minor).dropLast()),\#(members(count: 3))}]"#
      let position = #""position":{"latitude":50,"longitude":10,\#(members(count: 3))}"#
      let report = "{\(heard),\(position),\(members(count: 1))}"
      return path == "v1/geolocate" ? report : batch("items", [report])
    default: return "{\(members(count: pick([0, 1, 1, 3])))}"
    }
  }

  private mutating func members(count: Int, depth: Int = 0) -> String {
    (0..<count).map { _ in "\"\(pick(Self.fields))\":\(value(depth: depth))" }.joined(
      separator: ",")
  }

  private mutating func value(depth: Int = 0) -> String {
    switch pick(Array(0..<(depth < 2 ? 7 : 6))) {
    case 0, 1: pick(Self.numbers)
    case 2, 3: quoted(pick(Self.words))
    case 4: pick(["null", "true", "[]", "{}"])
    case 5: "[\(numbers(2))]"
    default: "{\(members(count: 2, depth: depth + 1))}"
    }
  }

  private mutating func text(for kind: Parameter.Kind) -> String {
    if chance(in: 8) { return pick(Self.words + Self.numbers) }
    switch kind {
    case .box: return numbers(4)
    case .integer, .number: return pick(["1", "30"] + Self.numbers)
    case .boolean: return pick(["true", "false"])
    case .choice(let choices): return pick(choices)
    case .uuid: return fleet.uuid
    default: return pick([value(), id(), numbers(2), pick(Self.words)])
    }
  }

  private mutating func id() -> String {
    if chance(in: 8) { return pick(Self.words.dropFirst().map { $0 }) }
    return chance(in: 3) ? "place-\(pick(Array(0..<200)))" : fleet.id(pick(Array(0..<30)))
  }

  private mutating func numbers(_ count: Int) -> String {
    (0..<count).map { _ in pick(Self.numbers) }.joined(separator: ",")
  }

  private func quoted(_ text: String) -> String { "\"\(text.replacing("\0", with: "\\u0000"))\"" }
  private mutating func chance(in count: Int) -> Bool {
    Int.random(in: 0..<count, using: &random) == 0
  }

  private mutating func pick<Value>(_ values: [Value]) -> Value {
    values[Int.random(in: values.indices, using: &random)]
  }
}
