import Foundation
import TestSupport
import Testing

/// Keeps the manual's code among the code that `Samples` compiles and runs.
struct DocumentationTests {
  func text(_ path: String) throws -> String {
    try String(contentsOf: checkout.appending(path: path), encoding: .utf8)
  }

  /// The pieces of code that are not in `Samples`, however either is laid out.
  func uncompiled(_ pieces: [Substring]) throws -> [Substring] {
    let compiled = try text("Tests/RestClientTests/Samples.swift").filter { !$0.isWhitespace }
    return pieces.filter { !compiled.contains($0.filter { !$0.isWhitespace }) }
  }

  @Test func everySwiftBlockCompiles() throws {
    let blocks = try text("docs/client.md").components(separatedBy: "```swift").dropFirst()
      .map { $0.components(separatedBy: "```")[0][...] }
    #expect(!blocks.isEmpty)
    #expect(try uncompiled(blocks) == [])
  }

  @Test func everySpanInTheRestKitTablesSecondColumnCompiles() throws {
    let spans = try text("docs/restkit.md").split(separator: "\n").filter { $0.hasPrefix("|") }
      .flatMap { $0.split(separator: "|")[1].matches(of: /`([^`]+)`/).map(\.1) }
    #expect(spans.count > 30)
    #expect(try uncompiled(spans) == [])
  }
}
