import BeaconContract
import HTTPServer

/// A route of the contract, and the code that answers it. A class, since every call holds one.
final class Handler: Sendable {
  /// Where a handler runs.
  enum Effort {
    /// On a thread that serves many connections, which saves a hop. Its work must be bounded.
    case slight
    /// On the shared pool, where taking long holds nobody up.
    case any
  }

  let operation: APIOperation
  let run: @Sendable (Call) async throws -> Response

  init<Input, Body, Reply>(
    _ endpoint: Endpoint<Input, Body, Reply>, effort: Effort = .any,
    _ answer: @escaping @Sendable (Call, Input) async throws -> Response
  ) {
    operation = endpoint.operation
    run = { call in
      let input = try endpoint.parse(pathValues: call.pathValues, query: call.query)
      guard effort == .any else { return try await answer(call, input) }
      return try await offloaded { try await answer(call, input) }
    }
  }

  /// For a route whose answer is just its reply, as JSON.
  convenience init<Input, Body, Reply: Encodable & Sendable>(
    replying endpoint: Endpoint<Input, Body, Reply>,
    _ reply: @escaping @Sendable (Call, Input) async throws -> Reply
  ) {
    self.init(endpoint) { call, input in
      try await call.json(reply(call, input), status: endpoint.operation.statuses[0])
    }
  }
}
