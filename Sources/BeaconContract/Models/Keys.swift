public import Foundation
package import RestRouting

/// What a key may do. Each role includes those before it.
public enum Role: String, Codable, CaseIterable, Sendable {
  /// Reads beacons and documents.
  case read
  /// Also sends sightings.
  case submit
  /// Does everything.
  case admin

  package func includes(_ other: Role) -> Bool {
    self == other || self == .admin || other == .read
  }
}

/// A key, without its secret.
public struct KeyInfo: Hashable, Identifiable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case id, name, role
    case createdAt = "created_at"
    case revokedAt = "revoked_at"
  }

  /// The number by which it is revoked.
  public let id: Int
  /// Whose it is.
  public let name: String
  /// What it may do.
  public let role: Role
  /// When it was made.
  public let createdAt: Date
  /// When it stopped working. A revoked key stays listed until its sightings are erased.
  public let revokedAt: Date?

  package init(id: Int, name: String, role: Role, createdAt: Date, revokedAt: Date?) {
    self.id = id
    self.name = name
    self.role = role
    self.createdAt = createdAt
    self.revokedAt = revokedAt
  }
}

/// A new key. The server keeps only a hash of the secret, so it cannot show it again.
public struct IssuedKey: Hashable, Identifiable, Codable, Sendable {
  /// The number by which it is revoked.
  public let id: Int
  /// The secret.
  public let key: String
  /// Whose it is.
  public let name: String
  /// What it may do.
  public let role: Role

  package init(id: Int, key: String, name: String, role: Role) {
    self.id = id
    self.key = key
    self.name = name
    self.role = role
  }
}

package struct KeyRequest: Codable, Sendable {
  package let name: String
  package let role: Role

  package init(name: String, role: Role) {
    self.name = name
    self.role = role
  }

  package init(from decoder: any Decoder) throws {
    // A misspelt limit would otherwise give a key with full rights.
    try decoder.refuseFields(otherThan: ["name", "role"], of: "a key")
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    let text = try fields.decode(String.self, forKey: .role)
    guard let role = Role(rawValue: text) else {
      throw InvalidValue("role \(text.quoted) is not read, submit or admin")
    }
    try self.init(name: fields.decode(String.self, forKey: .name), role: role)
  }
}

package struct KeyList: Codable, Sendable {
  package let keys: [KeyInfo]

  package init(keys: [KeyInfo]) {
    self.keys = keys
  }
}

package struct KeyRevoked: Codable, Sendable {
  package var ok = true
  /// Sightings removed along with the key.
  package let erased: Int

  package init(erased: Int) {
    self.erased = erased
  }
}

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
