import CSodium
package import Foundation

/// One attempt at a delivery, signed as the Standard Webhooks specification says.
package struct Message: Sendable {
  package let headers: [String]
  let body: [UInt8]

  package init(id: String, json body: [UInt8], secret: [UInt8], at time: Date = Date()) {
    let timestamp = Int(time.timeIntervalSince1970)
    let signed = Array("\(id).\(timestamp).".utf8) + body
    var state = crypto_auth_hmacsha256_state()
    var signature = [UInt8](repeating: 0, count: crypto_auth_hmacsha256_bytes())
    crypto_auth_hmacsha256_init(&state, secret, secret.count)
    crypto_auth_hmacsha256_update(&state, signed, UInt64(signed.count))
    crypto_auth_hmacsha256_final(&state, &signature)
    self.body = body
    headers = [
      "Content-Type: application/json", "webhook-id: \(id)", "webhook-timestamp: \(timestamp)",
      "webhook-signature: v1,\(Data(signature).base64EncodedString())",
    ]
  }

  /// A secret as receivers' libraries take it.
  package static func text(ofSecret secret: [UInt8]) -> String {
    "whsec_" + Data(secret).base64EncodedString()
  }
}
