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

// Calls with no route. A body is sent in the client's `bodyType`.
extension Client {
  /// Posts to a path and maps the answer, or the part of it at a key path.
  public func post<T: Decodable>(
    _ path: String, query: Query = [:], body: (any Encodable)? = nil, at keyPath: String? = nil
  ) async throws -> T {
    try await fetch(request(.post, path, query, body), at: keyPath)
  }

  /// Posts to a path. Throws unless the status is from 200 to 299.
  @discardableResult
  public func post(_ path: String, query: Query = [:], body: (any Encodable)? = nil) async throws
    -> HTTPResponse
  {
    try await perform(request(.post, path, query, body))
  }

  /// Puts to a path and maps the answer, or the part of it at a key path.
  public func put<T: Decodable>(
    _ path: String, query: Query = [:], body: (any Encodable)? = nil, at keyPath: String? = nil
  ) async throws -> T {
    try await fetch(request(.put, path, query, body), at: keyPath)
  }

  /// Puts to a path. Throws unless the status is from 200 to 299.
  @discardableResult
  public func put(_ path: String, query: Query = [:], body: (any Encodable)? = nil) async throws
    -> HTTPResponse
  {
    try await perform(request(.put, path, query, body))
  }

  /// Patches a path and maps the answer, or the part of it at a key path.
  public func patch<T: Decodable>(
    _ path: String, query: Query = [:], body: (any Encodable)? = nil, at keyPath: String? = nil
  ) async throws -> T {
    try await fetch(request(.patch, path, query, body), at: keyPath)
  }

  /// Patches a path. Throws unless the status is from 200 to 299.
  @discardableResult
  public func patch(_ path: String, query: Query = [:], body: (any Encodable)? = nil) async throws
    -> HTTPResponse
  {
    try await perform(request(.patch, path, query, body))
  }

  /// Deletes a path and maps the answer, or the part of it at a key path.
  public func delete<T: Decodable>(
    _ path: String, query: Query = [:], body: (any Encodable)? = nil, at keyPath: String? = nil
  ) async throws -> T {
    try await fetch(request(.delete, path, query, body), at: keyPath)
  }

  /// Deletes a path. Throws unless the status is from 200 to 299.
  @discardableResult
  public func delete(_ path: String, query: Query = [:], body: (any Encodable)? = nil) async throws
    -> HTTPResponse
  {
    try await perform(request(.delete, path, query, body))
  }

  private func request(
    _ method: HTTPMethod, _ path: String, _ query: Query, _ body: (any Encodable)?
  ) throws -> HTTPRequest {
    var request = HTTPRequest(method, path, query: query)
    guard let body else { return request }
    try preparing(request) { try coding.setBody(of: &request, to: body, as: nil, root: nil) }
    return request
  }
}
