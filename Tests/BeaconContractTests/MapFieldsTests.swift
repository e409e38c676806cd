import BeaconContract
import Foundation
import TestSupport
import Testing

@Suite struct MapFieldsTests {
  /// `make reference` brings the file up to date, by running this with BEACON_WRITE set.
  @Test func theMapsFieldsAreThoseOfTheTable() throws {
    let file = checkout.appending(path: "Sources/MapPage/registry/fields.js")
    if ProcessInfo.processInfo.environment["BEACON_WRITE"] != nil {
      try script.write(to: file, atomically: true, encoding: .utf8)
    }
    #expect(try String(contentsOf: file, encoding: .utf8) == script, "run make reference")
  }

  private var script: String {
    let properties = BeaconField.all.map { field in
      let name = field.isInEveryRow ? field.name : "[\(field.name)]"
      return " * @property {\(type(of: field.kind))} \(name)"
    }
    let texts = BeaconField.all.filter { $0.isText && $0 != .name }.map {
      "  { name: \"\($0.name)\", title: \"\($0.title)\", isOwners: \($0.isOwners), isFilter: \($0.isFilter) },"
    }
    return """
      // A beacon's fields. `make reference` writes this file from the table in BeaconField.swift.

      /**
       * @typedef {object} Fields
      \(properties.joined(separator: "\n"))
       */

      /** Those that hold text, apart from the name. */
      export const textFields = /** @type {const} */ ([
      \(texts.joined(separator: "\n"))
      ]);

      """
  }

  private func type(of kind: BeaconField.Kind) -> String {
    switch kind {
    case .text, .label, .time: "string"
    case .choice(let names): names.map { "\"\($0)\"" }.joined(separator: " | ")
    case .integer, .number: "number"
    case .boolean: "boolean"
    case .point: "Position"
    case .flags: "string[]"
    case .object: "Record<string, unknown>"
    }
  }
}
