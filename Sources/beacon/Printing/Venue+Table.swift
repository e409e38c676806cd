import Arguments
import BeaconClient
import Foundation

extension Venue {
  static let help = "The venue's id."

  func printFloors() throws {
    try Table.print(
      ["FLOOR", .number("ORDINAL"), "PLAN", "COVERS", .number("ZONES"), "NOTES"],
      floors.map {
        [$0.name, "\($0.ordinal)", $0.plan?.asText, $0.extent, "\($0.zoneCount)", $0.note]
      })
  }
}

extension Venue.Origin {
  var asText: String {
    coordinate.asText + (rotation == 0 ? "" : ", turned \(JSONNumber(rotation))°")
  }
}

extension Venue.Plan {
  /// Such as `PNG, 800 by 600 pixels`.
  var asText: String {
    let kind = type.dropFirst("image/".count).prefix(while: \.isLetter).uppercased()
    return "\(kind), \(Int(width)) by \(Int(height)) pixels"
  }
}

extension Venue.Floor {
  /// In metres, along the plan's top and down its left.
  var size: (width: Double, height: Double)? {
    corners.map { ($0[0].meters(to: $0[1]), $0[0].meters(to: $0[3])) }
  }

  var extent: String? { size.map { "\($0.width.asDistance) by \($0.height.asDistance)" } }

  /// What has yet to be done to its plan.
  var note: String? {
    if plan == nil { return "no plan" }
    return corners == nil ? "not placed" : isProvisional ? "not aligned with the world" : nil
  }
}

extension SurveyReport {
  func print(for venue: Venue) throws {
    let unsurveyed = venue.floors.filter { floor in !floors.contains { $0.name == floor.name } }
    var rows: [[String?]] = floors.map { [$0.name, "\($0.cells)", "\($0.thinCells)"] }
    for floor in unsurveyed { rows.append([floor.name, "0", nil]) }
    try Table.print(["FLOOR", .number("CELLS"), .number("THIN")], rows)
    var fields: [(String, String?)] = [
      ("Survey", "\(readings.counting("reading")) of \(devices.counting("device"))")
    ]
    if let accuracy {
      let errors = [accuracy.medianError, accuracy.error95].map(\.asDistance)
      fields += [
        ("Error", "\(errors[0]) at the median, and under \(errors[1]) 19 times in 20"),
        ("Right floor", "\(Int((accuracy.rightFloor * 100).rounded(.down)))%"),
        ("Radius", "\(accuracy.medianRadius.asDistance) at the median"),
        ("Measured on", "\(accuracy.scans.counting("scan")), left out of the survey in turn"),
      ]
    } else {
      fields.append(("Error", "not known until a few more minutes have been walked"))
    }
    try Output.standard.print()
    try Table.printFields(fields)
  }
}
