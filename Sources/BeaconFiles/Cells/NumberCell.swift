import BeaconContract
import Foundation
import RestMapping

/// Reads numbers as people and spreadsheets write them.
enum NumberCell {
  private static let units = ["dbm", "db", "%", "m", "meters", "metres", "ms", "m/s"]

  /// Takes a decimal comma, a typographic minus and a unit.
  static func decimal(_ text: String) -> Double? {
    if let value = plain(text) { return value }
    var text = tidied(text)
    if let unit = units.first(where: text.hasSuffix) { text.removeLast(unit.count) }
    if text.hasSuffix("-") { text = "-" + text.dropLast() }
    if text.hasPrefix("("), text.hasSuffix(")") { text = "-" + text.dropFirst().dropLast() }
    return plain(text.replacingOccurrences(of: ",", with: "."))
  }

  /// Also takes `52.2°`, `0.07 W` and `52°13'47"N`.
  static func degrees(_ text: String, of field: ImportField) -> Double? {
    if let value = decimal(text), text.utf8.last?.scalar != "m" { return value }
    var text = tidied(text, keepingSpaces: true)
    let (positive, negative): (Character, Character) = field == .latitude ? ("n", "s") : ("e", "w")
    let letters = text.filter { $0.isLetter && $0 != "º" }
    guard letters.isEmpty || letters == "\(positive)" || letters == "\(negative)" else {
      return nil
    }
    guard letters.isEmpty || !text.contains("-") else { return nil }
    let sign = text.hasPrefix("-") || letters.first == negative ? -1.0 : 1
    text.removeAll { $0 == positive || $0 == negative }
    let parts = text.dropping("-").split { "°º'′’\"″”: ".contains($0) }.map { decimal(String($0)) }
    let numbers = parts.compactMap { $0 }
    guard (1...3).contains(parts.count), numbers.count == parts.count,
      numbers.dropFirst().allSatisfy((0..<60).contains),
      numbers.dropLast().allSatisfy({ $0 == $0.rounded() })
    else { return nil }
    return sign * zip(numbers, [1.0, 60, 3_600]).reduce(0) { $0 + $1.0 / $1.1 }
  }

  /// Takes `1.0`, `0x1A`, and thousands in groups, since a fraction could not be meant.
  static func whole(_ text: String, of field: ImportField) throws(InvalidValue) -> Int {
    if let value = Int(text) { return value }
    let tidy = tidied(text)
    if tidy.hasPrefix("0x"), let value = Int(tidy.dropFirst(2), radix: 16) { return value }
    if let (head, mark, tail) = groups(tidy), let value = Int(head + tail) {
      guard tail == "000", ",.".contains(mark) else { return value }
      throw InvalidValue(
        "\(field.rawValue) \(text.quoted) could be \(head) or \(value); write it without a mark")
    }
    guard let value = decimal(tidy).flatMap({ Int(exactly: $0) }) else {
      throw InvalidValue("\(field.rawValue) \(text.quoted) is not a whole number")
    }
    return value
  }

  /// Takes `01A4` and `0x1A4`.
  static func hexadecimal(_ text: String, of field: ImportField) throws(InvalidValue) -> Int {
    guard let value = Int(tidied(text).dropping("0x"), radix: 16) else {
      throw InvalidValue("\(field.rawValue) \(text.quoted) is not a hexadecimal number")
    }
    return value
  }

  /// Whether a major or minor can only be hexadecimal. `01E2` is, though `Double` reads it as 100.
  static func showsHexadecimal(_ text: String) -> Bool {
    guard text.utf8.count <= 4, !text.utf8.allSatisfy(\.isDecimalDigit),
      text.utf8.allSatisfy({ $0.scalar.properties.isASCIIHexDigit })
    else { return false }
    // `bad` and `abc` are more likely words.
    return text.utf8.count != 3 || text.utf8.contains(where: \.isDecimalDigit)
  }

  /// The parts of a number such as `41,264`, whose mark may be one of thousands.
  static func groups(_ text: String) -> (head: String, mark: Character, tail: String)? {
    let (head, tail) = (String(text.dropLast(4)), String(text.suffix(3)))
    guard let mark = text.dropLast(3).last, ",.'’".contains(mark), let number = Int(head),
      (1...999).contains(number.magnitude), tail.utf8.allSatisfy(\.isDecimalDigit)
    else { return nil }
    return (head, mark, tail)
  }

  private static func plain(_ text: String) -> Double? {
    // `Double` alone would also take hexadecimal, `nan` and `inf`.
    guard text.utf8.allSatisfy({ (0x2B...0x39).contains($0) || $0 | 0x20 == UInt8(ascii: "e") }),
      let value = Double(text), value.isFinite
    else { return nil }
    return value
  }

  private static func tidied(_ text: String, keepingSpaces: Bool = false) -> String {
    guard text.utf8.count < 100 else { return "" }
    var tidy = ""
    for scalar in text.lowercased().dropping("'").dropping("=").unicodeScalars {
      switch scalar {
      case "\u{2212}", "\u{2013}": tidy += "-"
      case "\u{FF01}"..."\u{FF5E}": tidy.unicodeScalars.append(UInt8(scalar.value - 0xFEE0).scalar)
      case _ where scalar.properties.isWhitespace: if keepingSpaces { tidy += " " }
      case "\"" where !keepingSpaces: break
      default: tidy.unicodeScalars.append(scalar)
      }
    }
    return tidy
  }
}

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
