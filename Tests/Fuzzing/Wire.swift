import BeaconContract
import BeaconFiles
import Foundation
import Gzip
import RestMapping
import RestRouting

/// The parsers of requests and replies.
enum Wire {
  static func readJSON(_ bytes: [UInt8]) throws {
    let node = try JSONNode(parsing: bytes)
    let value = node.value
    var compact: [UInt8] = []
    node.appendCompact(to: &compact)
    require(try JSONNode(parsing: compact).value == value, "compacting keeps the value")
    require(try Mapper().decode(JSONValue.self, from: node) == value, "decoding gives the value")
    require(try JSONNode(parsing: Mapper().encode(value)).value == value, "a value round-trips")

    let lenient = Mapper(coercion: .lenient, keys: .snakeCase)
    let path = node["path"]?.string
    _ = try? lenient.decode(JSONValue.self, from: node, at: path)
    _ = try? lenient.decode([Int8?].self, from: node, at: path)
    _ = try? lenient.decode([String: Date].self, from: node, at: path)
    _ = try? lenient.decode([Lazy<Decimal>].self, from: node, at: path).map { try $0.get() }
    _ = try? FormCodec().body(from: Data(bytes))
  }

  static func readModels(_ bytes: [UInt8]) throws {
    let node = try JSONNode(parsing: bytes)
    var isAnyModel = false
    @discardableResult func read<Model: Codable>(_ type: Model.Type) -> Model? {
      guard let model = try? Mapper().decode(type, from: node) else { return nil }
      isAnyModel = true
      guard let written = try? Mapper().encode(model) else { return model }
      require(
        try Mapper().encode(Mapper().decode(type, from: written)) == written,
        "a \(type) reads back as it was written")
      return model
    }
    try? read(Sighting.self)?.validate(now: Date(timeIntervalSince1970: 1_800_000_000))
    if let beacon = read(Beacon.self) {
      for format in BeaconWriter.Format.allCases {
        var writer = BeaconWriter(format: format, hasDistances: true)
        _ = try? writer.bytes(for: [beacon])
      }
    }
    read(Registration.self)
    read(BeaconEdit.self)
    read(Changes.self)
    read(Clusters.self)
    read(Regions.self)
    read(KeyInfo.self)
    read(Location.self)
    let heard = Geosubmit.sightings(in: node).compactMap { try? $0.get() }
    for sighting in heard { try? sighting.validate(now: .distantFuture) }
    guard isAnyModel || !heard.isEmpty else { throw Refused() }
  }

  static func readDate(_ text: String) throws {
    guard let date = ISO8601.date(from: text) else { throw Refused() }
    let written = ISO8601.string(from: date)
    require(
      ISO8601.date(from: written).map { abs($0.timeIntervalSince(date)) <= 0.001 } == true,
      "a date round-trips")
  }

  static func readTarget(_ text: String) throws {
    guard let target = RequestTarget(text) else { throw Refused() }
    require(Query(encoded: target.query.encoded[...]) == target.query, "a query round-trips")
    func read<Input: Equatable, Body, Reply>(_ route: Endpoint<Input, Body, Reply>) -> Bool {
      func parse(_ target: RequestTarget?) -> Input? {
        guard let target, let values = route.operation.path.match(target.path) else { return nil }
        return try? route.parse(pathValues: values, query: target.query)
      }
      guard let input = parse(target) else { return false }
      require(parse(RequestTarget(route.link(input))) == input, "a route round-trips")
      return true
    }
    guard
      read(API.listBeacons) || read(API.countBeacons) || read(API.beacon) || read(API.sightings)
        || read(API.regions) || read(API.clusters) || read(API.changes) || read(API.revokeKey)
        || read(API.CouchDB.spatial)
    else { throw Refused() }
  }

  /// The first line is the `Content-Type`.
  static func readMultipart(_ bytes: [UInt8]) throws {
    let header = bytes.prefix { $0 != UInt8(ascii: "\n") }
    let body = Array(bytes.dropFirst(header.count + 1))
    let parts = try MultipartPart.parse(
      body: body, contentType: String(decoding: header, as: UTF8.self))
    require(parts.map(\.bytes.count).reduce(0, +) <= body.count, "parts do not overlap")
    for part in parts { _ = try? Photo(bytes: part.bytes) }
  }

  static func readAdvertisement(_ bytes: [UInt8], or text: String) throws {
    if let address = MACAddress(text) {
      require(MACAddress(address.description) == address, "an address round-trips")
    }
    let frame = try (try? Advertisement(bytes: bytes)) ?? Advertisement(hex: text)
    require(BeaconID(frame.beacon.description) == frame.beacon, "an identity round-trips")
  }

  static func readGzip(_ bytes: [UInt8]) throws {
    func inflate(inPiecesOf size: Int) throws -> [UInt8] {
      let inflater = Inflater()
      var content: [UInt8] = []
      for start in stride(from: 0, to: bytes.count, by: size) {
        inflater.feed(bytes[start...].prefix(size))
        while let piece = try inflater.next() { content += piece }
      }
      try inflater.finish()
      return content
    }
    let whole = try? inflate(inPiecesOf: bytes.count + 1)
    require((try? inflate(inPiecesOf: 7)) == whole, "the size of the pieces makes no difference")
    guard whole != nil else { throw Refused() }
  }
}
