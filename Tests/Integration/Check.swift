import BeaconClient

/// One thing that a registry must do.
struct Check: Sendable {
  struct Failure: Error, CustomStringConvertible {
    let description: String
  }

  let name: String
  let run: @Sendable (Site) async throws -> Void

  init(_ name: String, _ run: @escaping @Sendable (Site) async throws -> Void) {
    self.name = name
    self.run = run
  }
}

func expect<Value: Equatable>(
  _ found: Value, is wanted: Value, file: String = #fileID, line: Int = #line
) throws {
  guard found != wanted else { return }
  throw Check.Failure(description: "expected \(wanted), found \(found) (\(file):\(line))")
}

/// The status with which the registry refuses a call, or nil if it does not.
func refusal<Reply>(of call: () async throws -> Reply) async throws -> Int? {
  do {
    _ = try await call()
    return nil
  } catch let error as APIError {
    return error.status
  }
}
