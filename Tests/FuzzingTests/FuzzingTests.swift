import Foundation
import Fuzzing
import TestSupport
import Testing

@Suite struct FuzzingTests {
  /// The inputs are what the fuzzers start from, and everything that they have found.
  @Test(arguments: Parser.allCases)
  func everyInputIsSurvived(parser: Parser) async throws {
    let folder = checkout.appending(path: "Tests/Fuzzing/Inputs/\(parser)")
    let names = try FileManager.default.contentsOfDirectory(atPath: folder.path)
    #expect(names.contains { $0.hasPrefix("valid") })
    for name in names {
      let bytes = try Array(Data(contentsOf: folder.appending(path: name)))
      let isAccepted = (try? await parser.read(bytes)) != nil
      #expect(isAccepted || !name.hasPrefix("valid"), "\(name) is refused")
      #expect(!isAccepted || !name.hasPrefix("refused"), "\(name) is accepted")
    }
  }
}
