import Foundation
import TestSupport
import Testing

@Suite struct GuideTests {
  /// scripts/check-consumer.sh compiles and runs those programs.
  @Test(arguments: [
    ("docs/beacon-client.md", "GuideSamples", 4), ("README.md", "GeoCouchExample", 1),
  ])
  func samplesAreThoseOfTheOutsidePackage(page: String, name: String, least: Int) throws {
    func text(_ path: String) throws -> String {
      try String(contentsOf: checkout.appending(path: path), encoding: .utf8)
    }
    let program = try text("Tests/Consumer/Sources/\(name)/main.swift")
    let samples = try text(page).matches(of: /```swift\n([^`]*)```/)
    #expect(samples.count >= least)
    for sample in samples { #expect(program.contains(sample.1)) }
  }
}
