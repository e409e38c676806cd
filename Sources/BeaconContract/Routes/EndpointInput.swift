package import RestRouting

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
