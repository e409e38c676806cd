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

  /// Stops a key from working, and returns how many of its sightings were erased.
  @discardableResult
  public func revokeKey(_ id: Int, erasingSightings: Bool = false) async throws -> Int {
    try await send(API.revokeKey, KeyRevocation(id: id, erasesSightings: erasingSightings)).erased
  }
}
