extension Client {
  /// Calls a route that needs no input.
  @discardableResult
  public func send<Output>(_ route: Route<Void, Output>) async throws -> Output {
    try await send(route, ())
  }

  /// Calls a route with its input.
  @discardableResult
  public func send<Input, Output>(_ route: Route<Input, Output>, _ input: Input) async throws
    -> Output
  {
    let request = try preparing { try route.request(for: input, coding: coding) }
    return try await fetch(request, statuses: route.statuses) { try route.read($0, coding) }
  }

  /// Gets the server's present version of a resource.
  public func get<Model: Resource>(_ value: Model) async throws -> Model {
    try await send(Model.routes.get, value)
  }

  /// Creates a resource. Returns the server's version, or `value` if the answer has none.
  @discardableResult
  public func post<Model: Resource>(_ value: Model) async throws -> Model {
    try await send(Model.routes.write(.post), value) ?? value
  }

  /// Replaces a resource. Returns the server's version, or `value` if the answer has none.
  @discardableResult
  public func put<Model: Resource>(_ value: Model) async throws -> Model {
    try await send(Model.routes.write(.put), value) ?? value
  }

  /// Updates a resource. Returns the server's version, or `value` if the answer has none.
  @discardableResult
  public func patch<Model: Resource>(_ value: Model) async throws -> Model {
    try await send(Model.routes.write(.patch), value) ?? value
  }

  /// Deletes a resource.
  public func delete<Model: Resource>(_ value: Model) async throws {
    try await send(Model.routes.delete, value)
  }
}
