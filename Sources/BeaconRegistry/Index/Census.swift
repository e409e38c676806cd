package import BeaconContract
import RestMapping
import SpatialIndex

/// What searches and the census read in a beacon. A sighting seldom changes any of it.
struct Labels {
  let id: BeaconID
  let kinds: Kinds
  var name = ""
  /// Its venue, floor and zone, and any other text that is a filter.
  var places: [(field: BeaconField, text: String)] = []
  var properties = JSONObject()

  subscript(field: BeaconField) -> String? { places.first { $0.field == field }?.text }
}

/// What a table needs to hold the value of a property.
package enum PropertyType: Int, CaseIterable, Sendable {
  /// `integer` is 32 bits wide, which is how GDAL reads a schema.
  case boolean, integer, number, text

  fileprivate init?(_ value: JSONValue) {
    switch value {
    case .null: return nil
    case .bool: self = .boolean
    case .number: self = value.int.flatMap(Int32.init(exactly:)) == nil ? .number : .integer
    case .string, .array, .object: self = .text
    }
  }
}

/// How many beacons are on each floor, and have each property.
struct Census: Sendable {
  fileprivate struct Floor: Hashable, Comparable, Sendable {
    let venue: String?
    let name: String

    static func < (first: Self, second: Self) -> Bool {
      (first.venue ?? "", first.venue == nil ? 0 : 1, first.name)
        < (second.venue ?? "", second.venue == nil ? 0 : 1, second.name)
    }
  }

  fileprivate struct Counts: Equatable, Sendable {
    /// Of those that are not retired.
    var beacons = 0
    /// By `PropertyType`, of those with a position, retired or not.
    var types = SIMD4<Int32>()

    mutating func add(_ other: Counts) {
      beacons += other.beacons
      types &+= other.types
    }
  }

  fileprivate struct Line<Key: Comparable & Sendable>: Keyed {
    let key: Key
    var counts = Counts()
  }

  /// Differences to make, gathered first so that the trees are touched only where they change.
  struct Changes: Sendable {
    fileprivate var floors: [Floor: Counts] = [:]
    fileprivate var properties: [String: Counts] = [:]

    mutating func count(_ labels: Labels, times: Int = 1) {
      let listed = Counts(beacons: labels.kinds.contains(.retired) ? 0 : times)
      if let floor = labels[.floor] {
        floors[Floor(venue: labels[.venue], name: floor), default: Counts()].add(listed)
      }
      for (name, value) in labels.properties {
        guard let type = PropertyType(value) else { continue }
        var counts = listed
        if labels.kinds.contains(.placed) { counts.types[type.rawValue] = Int32(times) }
        properties[name, default: Counts()].add(counts)
      }
    }
  }

  fileprivate var floors = SortedTree<Line<Floor>>()
  fileprivate var properties = SortedTree<Line<String>>()

  mutating func apply(_ changes: Changes) {
    func apply<Key>(_ changes: [Key: Counts], to lines: inout SortedTree<Line<Key>>) {
      for (key, change) in changes where change != Counts() {
        var line = lines[key] ?? Line(key: key)
        line.counts.add(change)
        _ = line.counts == Counts() ? lines.remove(key) : lines.update(line)
      }
    }
    apply(changes.floors, to: &floors)
    apply(changes.properties, to: &properties)
  }
}

extension Snapshot {
  package var facets: Facets {
    let floors = index.census.floors.first(Facets.mostFloors + 1) {
      Facets.Floor(venue: $0.key.venue, floor: $0.key.name, beacons: $0.counts.beacons)
    }
    let properties = index.census.properties.first(Facets.mostProperties + 1) {
      $0.counts.beacons == 0 ? nil : Facets.Property(name: $0.key, beacons: $0.counts.beacons)
    }
    return Facets(updateSeq: updateSeq, floors: floors, properties: properties)
  }

  /// The properties of the beacons that have a position, retired or not, by name.
  package func propertyTypes(limit: Int) -> [(name: String, types: [PropertyType])] {
    index.census.properties.first(limit) { line in
      let types = PropertyType.allCases.filter { line.counts.types[$0.rawValue] > 0 }
      return types.isEmpty ? nil : (line.key, types)
    }
  }
}

extension SortedTree {
  fileprivate func first<Value>(_ limit: Int, _ transform: (Element) -> Value?) -> [Value] {
    var values: [Value] = []
    forEach(after: nil) { element in
      if let value = transform(element) { values.append(value) }
      return values.count < limit
    }
    return values
  }
}
