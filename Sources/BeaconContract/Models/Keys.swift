public import Foundation
package import RestRouting

/// What a key may do. Each role includes those before it.
public enum Role: String, Codable, CaseIterable, Sendable {
  /// Reads beacons and documents.
  case read
  /// Also sends sightings, and edits in the venues that it was given, if any.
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
    case id, name, role, edits
    case isKnownOnly = "known_only"
    case expiresAt = "expires_at"
    case lastUsedAt = "last_used_at"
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
  /// The ids of the venues in which a `submit` key may edit.
  public let edits: [String]
  /// Whether its sightings of unregistered beacons are rejected.
  public let isKnownOnly: Bool
  /// When it stops working by itself.
  public let expiresAt: Date?
  /// When a request last came with it, to within a minute.
  public let lastUsedAt: Date?

  package init(id: Int, _ request: KeyRequest, createdAt: Date, revokedAt: Date?, lastUsedAt: Date?)
  {
    (self.id, name, role) = (id, request.name, request.role)
    (edits, isKnownOnly, expiresAt) = (request.edits, request.isKnownOnly, request.expiresAt)
    (self.createdAt, self.revokedAt, self.lastUsedAt) = (createdAt, revokedAt, lastUsedAt)
  }

  /// Decodes an entry of the list, which from an older server has no limits.
  public init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    id = try fields.decode(Int.self, forKey: .id)
    name = try fields.decode(String.self, forKey: .name)
    role = try fields.decode(Role.self, forKey: .role)
    createdAt = try fields.decode(Date.self, forKey: .createdAt)
    revokedAt = try fields.decodeIfPresent(Date.self, forKey: .revokedAt)
    edits = try fields.decodeIfPresent([String].self, forKey: .edits) ?? []
    isKnownOnly = try fields.decodeIfPresent(Bool.self, forKey: .isKnownOnly) ?? false
    expiresAt = try fields.decodeIfPresent(Date.self, forKey: .expiresAt)
    lastUsedAt = try fields.decodeIfPresent(Date.self, forKey: .lastUsedAt)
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
  private enum CodingKeys: String, CodingKey, CaseIterable {
    case name, role, edits
    case isKnownOnly = "known_only"
    case expiresAt = "expires_at"
  }

  package let name: String
  package let role: Role
  /// Sorted, and each once.
  package let edits: [String]
  package let isKnownOnly: Bool
  package let expiresAt: Date?

  package init(
    name: String, role: Role, edits: [String] = [], isKnownOnly: Bool = false,
    expiresAt: Date? = nil
  ) {
    (self.name, self.role, self.edits) = (name, role, Set(edits).sorted())
    (self.isKnownOnly, self.expiresAt) = (isKnownOnly, expiresAt)
  }

  package init(from decoder: any Decoder) throws {
    // A misspelt limit would otherwise give a key with full rights.
    try decoder.refuseFields(otherThan: CodingKeys.allCases.map(\.rawValue), of: "a key")
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    let text = try fields.decode(String.self, forKey: .role)
    guard let role = Role(rawValue: text) else {
      throw InvalidValue("role \(text.quoted) is not read, submit or admin")
    }
    let edits = try fields.decodeIfPresent([String].self, forKey: .edits)
    // Even an empty list would look like a limit on an admin.
    guard edits == nil || role == .submit || (role == .read && edits == []) else {
      throw InvalidValue(
        "edits is for the role submit; an admin edits everything, a reader nothing")
    }
    try self.init(
      name: fields.decode(String.self, forKey: .name), role: role, edits: edits ?? [],
      isKnownOnly: fields.decodeIfPresent(Bool.self, forKey: .isKnownOnly) ?? false,
      expiresAt: fields.decodeIfPresent(Date.self, forKey: .expiresAt))
  }

  /// Leaves out unset limits, which an older server would refuse.
  package func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    try fields.encode(name, forKey: .name)
    try fields.encode(role, forKey: .role)
    if !edits.isEmpty { try fields.encode(edits, forKey: .edits) }
    if isKnownOnly { try fields.encode(true, forKey: .isKnownOnly) }
    try fields.encodeIfPresent(expiresAt, forKey: .expiresAt)
  }

  package func validate() throws(InvalidValue) {
    try name.checkAsLabel("name")
    guard !name.isEmpty else { throw InvalidValue("name must say whose key it is") }
    guard !isKnownOnly || role != .read else {
      throw InvalidValue("known_only limits sightings, which a read key cannot send")
    }
    guard expiresAt ?? .distantFuture > Date() else {
      throw InvalidValue("expires_at is in the past")
    }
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
