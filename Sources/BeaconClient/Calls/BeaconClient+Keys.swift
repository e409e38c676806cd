public import Foundation

/// Managing keys needs an `admin` key.
extension BeaconClient {
  /// Every key, without its secret.
  public func keys() async throws -> [KeyInfo] {
    try await send(API.listKeys, NoInput()).keys
  }

  /// Makes a key. This is the only time that its secret is shown.
  public func createKey(name: String, role: Role) async throws -> IssuedKey {
    try await send(API.createKey, body: KeyRequest(name: name, role: role))
  }

  /// Makes a key with limits. This is the only time that its secret is shown.
  ///
  /// - Parameters:
  ///   - name: Whose it is.
  ///   - role: What it may do.
  ///   - edits: The ids of venues in which a `submit` key may also edit.
  ///   - knownOnly: Whether to reject its sightings of unregistered beacons.
  ///   - expiresAt: When it stops working.
  /// - Returns: The key, with its secret.
  /// - Throws: An `APIError` for an unknown venue, or a limit that does not fit the role.
  public func createKey(
    name: String, role: Role, edits: [String] = [], knownOnly: Bool = false, expiresAt: Date? = nil
  ) async throws -> IssuedKey {
    let request = KeyRequest(
      name: name, role: role, edits: edits, isKnownOnly: knownOnly, expiresAt: expiresAt)
    return try await send(API.createKey, body: request)
  }

  /// Stops a key from working, and returns how many of its sightings were erased.
  @discardableResult
  public func revokeKey(_ id: Int, erasingSightings: Bool = false) async throws -> Int {
    try await send(API.revokeKey, KeyRevocation(id: id, erasesSightings: erasingSightings)).erased
  }
}
