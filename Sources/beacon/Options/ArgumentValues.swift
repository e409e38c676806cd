import Arguments
import BeaconClient
import BeaconFiles
import Foundation

extension Beacon.Status: ArgumentValue {}
extension BeaconWriter.Format: ArgumentValue {}
extension Role: ArgumentValue {}

extension BeaconID: ArgumentValue {
  package init(argument: String) throws {
    try self.init(parsing: argument.trimmed)
  }
}

extension UUID: ArgumentValue {
  package init(argument: String) throws {
    try self.init(parsing: argument.trimmed)
  }
}

extension BoundingBox: ArgumentValue {
  package init(argument: String) throws {
    try self.init(parsing: argument.trimmed.replacingOccurrences(of: "\u{2212}", with: "-"))
  }
}

extension MACAddress: ArgumentValue {
  package init(argument: String) throws {
    guard let address = MACAddress(argument) else {
      throw UsageError("expected 12 hexadecimal digits")
    }
    self = address
  }
}

extension Beacon.Flag: ArgumentValue {
  package static var choices: [String] { known.map(\.rawValue) }

  package init(argument: String) throws {
    self.init(rawValue: argument.lowercased().replacingOccurrences(of: "-", with: "_"))
    guard Self.known.contains(self) else {
      throw UsageError("expected one of \(Self.choices.joined(separator: ", "))")
    }
  }
}

/// A time as ISO 8601, or as an age such as `7d`.
struct Moment: ArgumentValue, CustomStringConvertible {
  private static let secondsByUnit: [Character: Double] = [
    "s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800,
  ]

  let date: Date
  let description: String

  init(daysAgo days: Int) {
    date = Date(timeIntervalSinceNow: -86_400 * Double(days))
    description = "\(days)d"
  }

  init(argument: String) throws {
    let text = argument.trimmed
    description = text
    if let unit = text.last.flatMap({ Self.secondsByUnit[$0] }),
      let count = Double(decimal: text.dropLast()), (0...1e10).contains(count * unit)
    {
      date = Date(timeIntervalSinceNow: -count * unit)
    } else if let time = ISO8601.date(from: text) {
      date = time
    } else {
      throw UsageError("expected a time such as 2026-03-01T10:00:00Z, or an age such as 12h or 7d")
    }
  }
}

/// How many rows to print at most.
struct RowLimit: ArgumentValue, CustomStringConvertible {
  let count: Int

  init(_ count: Int) {
    self.count = count
  }

  init(argument: String) throws {
    count = try Int(argument: argument)
    guard count > 0 else { throw UsageError("expected a whole number from 1 up") }
  }

  var description: String { "\(count)" }
}

/// A distance that is not negative.
struct Meters: ArgumentValue {
  let value: Double

  init(argument: String) throws {
    value = try Double(argument: argument)
    guard (0...1e9).contains(value) else { throw UsageError("expected metres, from 0 to 1e9") }
  }
}

extension String {
  var trimmed: String { trimmingCharacters(in: .whitespacesAndNewlines) }
}

/// Runs a check of typed values, so that its failure counts as wrong usage.
func checkingUsage<Value>(_ check: () throws -> Value) throws -> Value {
  do {
    return try check()
  } catch let error as InvalidValue {
    throw UsageError(error.reason)
  }
}
