import Arguments
import BeaconClient
import Foundation

struct ZonesCommand: ServerCommand {
  static let name = "zones"
  static let summary = "List, upload, fetch or delete the zones of a floor, such as its rooms."
  static let details = """
    The file is a GeoJSON FeatureCollection of polygons and multipolygons, each with \
    properties.name, and replaces all of the floor's zones. A beacon or a phone is in the smallest \
    zone that holds it.
    """
  static let examples = [
    "beacon zones museum 0", "beacon zones museum 0 rooms.geojson --pixels",
    "beacon zones museum 0 --output rooms.geojson",
  ]

  var target = FloorArguments()
  @Argument("FILE", "The zones to upload; - is standard input.") var upload: InputFile?
  @Option("output", "Save them here; - is standard output.", value: "FILE", short: "o")
  var destination: String?
  var units = UnitOptions()
  @Flag("delete", "Delete them all. On a terminal it asks first.") var isDeleting: Bool
  var confirmation = ConfirmationOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard [upload != nil, destination != nil, isDeleting].count(where: \.self) <= 1 else {
      throw UsageError("give only one of FILE, --output and --delete")
    }
    let unit = try units.unit()
    let venue = try await client.venue(target.venue)
    let floor = try venue.knownFloor(target.floor)
    if let upload {
      let zones = try read(upload, as: unit, on: floor, in: venue)
      try await client.setZones(zones, ofFloor: floor.name, of: venue.id)
      return try Output.standard.print("Set \(zones.count.counting("zone")) on \(target).")
    }
    if isDeleting {
      let loss = "\(floor.zoneCount.counting("zone")) of \(target)"
      try confirmation.confirm(deleting: loss)
      try await client.setZones([], ofFloor: floor.name, of: venue.id)
      return try Output.standard.print("Deleted \(loss).")
    }
    let zones = try await client.zones(ofFloor: floor.name, of: venue.id)
    guard destination != nil else {
      if zones.isEmpty { Output.error.note("The floor has no zones.") }
      return try Table.print(
        ["NAME", .number("AREA")],
        zones.map { try [$0.name, String(format: "%.0f m²", $0.squareMeters())] })
    }
    var file = try Mapper().decode(JSONValue.self, from: Mapper().encode(FloorZones(zones)))
    if let unit {
      file = try file.convertingPositions {
        let point = try unit.point(
          of: Coordinate(longitude: $0, latitude: $1), on: floor.name, in: venue)
        return (point.x, point.y)
      }
    }
    try await Output.writing(to: destination) { try $0.printJSON(file) }
  }

  private func read(_ file: InputFile, as unit: PlanUnit?, on floor: Venue.Floor, in venue: Venue)
    throws -> [Venue.Zone]
  {
    let bytes = try file.bytes(limit: Limits.zoneBytes)
    let advice = unit == nil ? "; for a file that is not in degrees, add --pixels or --meters" : ""
    let zones: [Venue.Zone]
    do {
      let collection = try Mapper().decode(JSONValue.self, from: Data(bytes)).convertingPositions {
        if let place = try unit?.coordinate(of: PlanPoint(x: $0, y: $1), on: floor.name, in: venue)
        {
          return (place.longitude, place.latitude)
        }
        guard abs($0) > 180 || abs($1) > 90 else { return ($0, $1) }
        throw InvalidValue("[\($0), \($1)] is not a longitude and a latitude\(advice)")
      }
      zones = try Mapper().decode(FloorZones.self, from: Mapper().encode(collection)).zones
    } catch {
      throw CommandFailure("\(file): \(cause(of: error))")
    }
    // Small numbers of metres pass for degrees.
    if let corners = floor.corners, !zones.isEmpty {
      let reach = 2 * corners[0].meters(to: corners[2])
      guard
        zones.contains(where: { $0.polygons[0][0].allSatisfy { $0.meters(to: corners[0]) < reach } }
        )
      else { throw CommandFailure("\(file): no zone lies near the floor's plan\(advice)") }
    }
    return zones
  }
}

extension Venue.Zone {
  fileprivate func squareMeters() throws -> Double {
    let origin = try Venue.Origin(polygons[0][0][0])
    func area(_ ring: [Coordinate]) -> Double {
      let points = ring.map(origin.point)
      let crosses = zip(points, points.dropFirst()).map { $0.x * $1.y - $0.y * $1.x }
      return abs(crosses.reduce(0, +)) / 2
    }
    return polygons.map { area($0[0]) - $0.dropFirst().map(area).reduce(0, +) }.reduce(0, +)
  }
}

extension JSONValue {
  /// GeoJSON with each position changed.
  fileprivate func convertingPositions(by convert: (Double, Double) throws -> (Double, Double))
    throws -> JSONValue
  {
    if let x = self[0]?.double, let y = self[1]?.double {
      let new = try convert(x, y)
      return [new.0.asField, new.1.asField]
    }
    if let array { return .array(try array.map { try $0.convertingPositions(by: convert) }) }
    guard var object else { return self }
    for key in ["features", "geometry", "coordinates"] {
      object[key] = try object[key]?.convertingPositions(by: convert)
    }
    return .object(object)
  }
}
