package import RestRouting

/// A route with the types of its path and query, its body and its reply.
///
/// The client prints a request from it, and the server parses that request with it.
package struct Endpoint<Input: EndpointInput, Body, Reply>: Sendable {
  package let operation: APIOperation

  init(
    _ method: HTTPMethod, _ path: PathPattern, _ access: APIOperation.Access,
    dialect: APIOperation.Dialect = .native, parameters: [Parameter] = Input.parameters,
    statuses: [Int] = [200], _ summary: String
  ) {
    operation = APIOperation(
      method: method, path: path, access: access, dialect: dialect, summary: summary,
      parameters: parameters, statuses: statuses, body: Body.self, reply: Reply.self)
  }

  /// The request without its body.
  package func request(_ input: Input) -> HTTPRequest {
    HTTPRequest(operation.method, operation.path.print(input.pathValues), query: input.query)
  }

  /// The path and query of `request`, for a link.
  package func link(_ input: Input) -> String {
    let request = request(input)
    return "/\(request.path)\(request.query.items.isEmpty ? "" : "?")\(request.query.encoded)"
  }

  /// The inverse of `request`, given what the path's placeholders matched.
  package func parse(pathValues: [String], query: Query) throws(APIError) -> Input {
    if operation.dialect.isStrictAboutParameters { try operation.checkNames(in: query) }
    do {
      return try Input(pathValues: pathValues, query: query)
    } catch let error as APIError {
      throw error
    } catch {
      throw .badRequest("\(error)")
    }
  }
}

/// A route without its types, for routing tables and descriptions of the API.
package struct APIOperation: Sendable {
  package enum Access: Hashable, Sendable {
    /// Holds no data, so it needs no key even on a private server.
    case open
    /// Needs a key with this role; `read` needs one only on a private server.
    case role(Role)
    /// Needs an admin key, or one with `edits`. The gate holds that to a `{venue}` in the path, and
    /// `Scope.swift` to the beacons and gateways of its venues.
    case editor

    /// The least role that needs nothing more.
    package var role: Role? {
      switch self {
      case .open: nil
      case .role(let role): role
      case .editor: .admin
      }
    }
  }

  /// Whose conventions a route follows, for errors, content types and parameters.
  package enum Dialect: Sendable {
    case native, couchDB, ichnaea, ogc, page

    var isStrictAboutParameters: Bool { self == .native || self == .ogc }
  }

  package let method: HTTPMethod
  package let path: PathPattern
  package let access: Access
  package let dialect: Dialect
  package let summary: String
  package let parameters: [Parameter]
  /// The statuses of success.
  package let statuses: [Int]
  package let body: Any.Type
  package let reply: Any.Type

  /// Such as `GET /v1/beacons/{id}`.
  package var name: String { "\(method) \(path.template)" }

  /// Passing over a misspelt parameter, or over all but one of its values, gives a wrong list.
  fileprivate func checkNames(in query: Query) throws(APIError) {
    let known = parameters.map(\.name)
    func isKnown(_ name: String) -> Bool {
      known.contains(name) || parameters.contains { $0.ownName(in: name) != nil }
    }
    if let unknown = query.items.first(where: { !isKnown($0.name) }) {
      let hint = known.isEmpty ? "none" : known.joined(separator: ", ")
      throw .badRequest("unknown parameter \(unknown.name.quoted); this route takes \(hint)")
    }
    var values: [String: String] = [:]
    for item in query.items {
      if let earlier = values.updateValue(item.value, forKey: item.name), earlier != item.value {
        throw .badRequest("parameter \(item.name) takes one value, and was given several")
      }
    }
  }
}

/// What a route carries in its path and query.
package protocol EndpointInput: Sendable {
  static var parameters: [Parameter] { get }

  init(pathValues: [String], query: Query) throws
  var pathValues: [String] { get }
  var query: Query { get }
}

extension EndpointInput {
  package static var parameters: [Parameter] { [] }
  package var pathValues: [String] { [] }
  package var query: Query { [:] }
}

package struct NoInput: EndpointInput, Hashable {
  package init() {}
  package init(pathValues: [String], query: Query) {}
}

/// The input of a route that other people's clients print, which its handler reads for itself.
package struct RawInput: EndpointInput, Hashable {
  package let pathValues: [String]
  package let query: Query

  package init(pathValues: [String] = [], query: Query = [:]) {
    self.pathValues = pathValues
    self.query = query
  }
}

extension BeaconID: EndpointInput {
  package init(pathValues: [String], query: Query) throws {
    try self.init(parsing: pathValues[0])
  }

  package var pathValues: [String] { [description] }
}
