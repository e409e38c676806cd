import BeaconContract
import Foundation

/// Tells percent from volts and millivolts: by a cell's unit, its header, or the cells around it.
struct BatteryColumn {
  private enum Reading {
    case percent(Double)
    case volts(Double)
  }

  /// A number up to this could be either.
  private static let mostVolts = 6.0

  private let hasPercents: Bool
  private let hasFractionalPercents: Bool
  private let hasVolts: Bool
  /// Shares of 1, which is how a phone tells its own battery.
  private let hasShares: Bool

  init(_ sample: [Cells]) {
    let cells = sample.compactMap { $0.text(.battery) }.filter { $0.last?.isNumber == true }
      .compactMap { text in NumberCell.decimal(text).map { (value: $0, isWhole: Int(text) != nil) }
      }
    let percents = cells.map(\.value).filter { $0 > Self.mostVolts && $0 <= 100 }
    hasPercents = !percents.isEmpty
    hasFractionalPercents = percents.contains { $0 != $0.rounded() }
    hasVolts =
      cells.contains { !$0.isWhole && $0.value > 1 && $0.value <= Self.mostVolts }
      || cells.contains { $0.value >= 1_000 }
    hasShares = cells.contains { $0.value > 0 && $0.value < 1 } && !cells.contains { $0.value > 1 }
  }

  /// A value that makes no sense is left out, and never costs the sighting.
  func read(_ cells: Cells, report: Report) throws -> (percent: Int?, volts: Double?) {
    var result: (percent: Int?, volts: Double?)
    for field in [ImportField.battery, .voltage] {
      guard let text = cells.text(field), let column = cells.layout[field],
        !Minew.meansUnknown(battery: text, in: cells.row)
      else { continue }
      switch reading(text.lowercased(), of: field, under: cells.row.columns[column].name) {
      case .percent(let value)? where (0...100).contains(value.rounded()):
        result.percent = Int(value.rounded())
      case .volts(let value)? where value > 0 && value <= Limits.volts: result.volts = value
      default:
        try report.warn(
          "line \(cells.row.line): \(field.rawValue) \(text.quoted) is not clearly a percentage or "
            + "a voltage; such values are left out", about: field.rawValue)
      }
    }
    return result
  }

  private func reading(_ text: String, of field: ImportField, under header: String) -> Reading? {
    if text.hasSuffix("mv") { return Self.millivolts(String(text.dropLast(2)).trimmed) }
    if text.hasSuffix("v") { return NumberCell.decimal(String(text.dropLast())).map(Reading.volts) }
    guard let value = NumberCell.decimal(text) else { return nil }
    if text.hasSuffix("%") { return .percent(value) }
    if field == .voltage {
      return value >= 1_000 ? .volts(value / 1_000) : value < 100 ? .volts(value) : nil
    }
    if ["%", "percent", "pct"].contains(where: header.lowercased().contains) {
      return .percent(value)
    }
    if (1_000...Self.mostVolts * 1_000).contains(value) { return .volts(value / 1_000) }
    guard value <= Self.mostVolts, !hasFractionalPercents else { return .percent(value) }
    if value != value.rounded() { return value > 1 ? .volts(value) : nil }
    return hasShares ? nil : hasVolts && !hasPercents ? .volts(value) : .percent(value)
  }

  private static func millivolts(_ text: String) -> Reading? {
    (try? NumberCell.whole(text, of: .voltage)).map { .volts(Double($0) / 1_000) }
  }
}
