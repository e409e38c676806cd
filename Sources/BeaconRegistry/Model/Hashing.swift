import CSodium

/// libsodium's hashes and random bytes.
package enum Hashing {
  private static let initialization: Void = {
    guard sodium_init() >= 0 else { fatalError("libsodium cannot start") }
  }()

  /// BLAKE2b, of 16 to 64 bytes.
  package static func digest(_ message: [UInt8], count: Int = 16) -> [UInt8] {
    initialization
    var digest = [UInt8](repeating: 0, count: count)
    crypto_generichash(&digest, count, message, UInt64(message.count), nil, 0)
    return digest
  }

  /// SipHash under a fixed key: stable for ever, but no secret.
  package static func fingerprint(_ message: [UInt8]) -> Int {
    var value = 0
    withUnsafeMutableBytes(of: &value) { output in
      guard let start = output.bindMemory(to: UInt8.self).baseAddress else { return }
      crypto_shorthash(start, message, UInt64(message.count), "BeaconRegistry-1")
    }
    return Int(littleEndian: value)
  }

  package static func randomBytes(_ count: Int) -> [UInt8] {
    initialization
    var bytes = [UInt8](repeating: 0, count: count)
    randombytes_buf(&bytes, count)
    return bytes
  }
}
