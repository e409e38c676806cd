import Foundation
import RestMapping

/// A position in one cell: a GeoJSON Point, WKT, or a pair of numbers.
struct PointCell {
  let longitude: Double
  let latitude: Double
  /// Whether the order of the two is a convention, rather than something that the file says.
  let isAssumed: Bool
  let isLatitudeFirst: Bool

  /// `header` is spelled as by `Vocabulary.word`.
  init?(_ value: JSONValue, header: String) {
    let text = value.string?.trimmed.lowercased() ?? ""
    let isWKT = text.dropping("srid=4326;").dropping("multi").hasPrefix("point")
    // GIS programs often save each point of a layer as a collection of one.
    let isLone = value["type"] == "MultiPoint" && value["coordinates"]?.array?.count == 1
    let isGeoJSON = isLone || value["type"] == "Point"
    let coordinates = isLone ? value["coordinates"]?[0] : value["coordinates"]
    let parts: [String]
    if let array = (isGeoJSON ? coordinates : value)?.array {
      parts = array.map(\.text)
    } else {
      let list = isWKT ? text.drop { $0 != "(" } : text[...]
      let separators = list.contains(";") ? "()[]; " : "()[], "
      parts = list.split(whereSeparator: separators.contains).map(String.init)
    }
    let numbers = parts.compactMap(NumberCell.decimal)
    let mayHaveHeight = isWKT || value.string == nil
    guard numbers.count == parts.count, numbers.count == 2 || (numbers.count == 3 && mayHaveHeight),
      mayHaveHeight || text.contains(".") || text.contains(";")
    else { return nil }

    let saysLongitudeFirst = isWKT || isGeoJSON || ["loc", "lonlat", "lnglat"].contains(header)
    isAssumed = !saysLongitudeFirst && !header.hasPrefix("lat")
    // People write latitude first, and programs' arrays follow GeoJSON.
    isLatitudeFirst = isAssumed ? value.string != nil && !text.hasPrefix("[") : !saysLongitudeFirst
    (longitude, latitude) = isLatitudeFirst ? (numbers[1], numbers[0]) : (numbers[0], numbers[1])
  }
}
