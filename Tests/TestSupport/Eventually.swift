/// Waits for a condition, and throws if it does not come true in time.
package func eventually(
  within limit: Duration = .seconds(60), file: String = #fileID, line: Int = #line,
  _ condition: () async throws -> Bool
) async throws {
  let deadline = ContinuousClock.now + limit
  while try await !condition() {
    guard .now < deadline else {
      throw NeverHappened(description: "\(file):\(line) did not come true within \(limit)")
    }
    try await Task.sleep(for: .milliseconds(10))
  }
}

private struct NeverHappened: Error, CustomStringConvertible {
  let description: String
}
