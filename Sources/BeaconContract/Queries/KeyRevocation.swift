package import RestRouting

/// `DELETE /v1/keys/{id}`.
package struct KeyRevocation: Hashable, Sendable {
  package var id: Int
  package var erasesSightings: Bool

  package init(id: Int, erasesSightings: Bool) {
    self.id = id
    self.erasesSightings = erasesSightings
  }
}

extension KeyRevocation: EndpointInput {
  private static let erase = Parameter(
    "erase", .boolean, "Also remove the key's sightings and their effect on positions")

  package static let parameters = [erase]

  package init(pathValues: [String], query: Query) throws {
    guard let id = Int(pathValues[0]) else {
      throw APIError.notFound("a key's id is the number that the list of keys shows")
    }
    self.id = id
    erasesSightings = try query.boolean(Self.erase) ?? false
  }

  package var pathValues: [String] { [id.description] }

  package var query: Query { erasesSightings ? [Self.erase.name: "true"] : [:] }
}
