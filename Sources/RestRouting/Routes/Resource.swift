/// A model that knows its own paths, so that a client can get, post, put and delete it.
public protocol Resource: Codable, Sendable {
  /// The model's paths.
  static var routes: Routes<Self> { get }
}

/// The paths of a resource: one for every method, and any exceptions.
public struct Routes<Model: Codable & Sendable>: Sendable {
  private let path: PathTemplate<Model>
  private let exceptions: [HTTPMethod: PathTemplate<Model>]
  private let root: String?

  /// Makes the routes. With a `root` of `"user"`, bodies in both directions are `{"user": …}`.
  public init(
    _ path: PathTemplate<Model>, get: PathTemplate<Model>? = nil, post: PathTemplate<Model>? = nil,
    put: PathTemplate<Model>? = nil, patch: PathTemplate<Model>? = nil,
    delete: PathTemplate<Model>? = nil, root: String? = nil
  ) {
    let paths = [HTTPMethod.get: get, .post: post, .put: put, .patch: patch, .delete: delete]
    self.path = path
    self.exceptions = paths.compactMapValues { $0 }
    self.root = root
  }

  package var get: Route<Model, Model> { Route(.get, exceptions[.get] ?? path, response: root) }
  package var delete: Route<Model, Void> { Route(.delete, exceptions[.delete] ?? path) }

  /// The output is nil if the server does not send the model back.
  package func write(_ method: HTTPMethod) -> Route<Model, Model?> {
    Route(method, exceptions[method] ?? path, body: .encoded(root: root), response: root)
  }
}
