import Foundation
import TestSupport
import Testing

@Suite struct GuideTests {
  /// scripts/check-consumer.sh compiles and runs that file.
  @Test func theGuidesSamplesAreThoseOfTheOutsidePackage() throws {
    func text(_ path: String) throws -> String {
      try String(contentsOf: checkout.appending(path: path), encoding: .utf8)
    }
    let program = try text("Tests/Consumer/Sources/GuideSamples/main.swift")
    let samples = try text("docs/beacon-client.md").matches(of: /```swift\n([^`]*)```/)
    #expect(samples.count >= 4)
    for sample in samples { #expect(program.contains(sample.1)) }
  }
}
