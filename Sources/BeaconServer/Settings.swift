package import Foundation

/// What the operator has chosen about how requests are answered.
package struct Settings: Sendable {
  /// Whether reading needs a key.
  package var isPrivate = false
  /// An admin key that works without being in the database.
  package var adminKey: String?
  /// Origins whose pages may call the API; `*` is any.
  package var corsOrigins: [String] = []
  /// The address that clients use, when a proxy stands in front.
  package var publicURL: URL?
  package var isTLS = false
  /// Requests a second for each key.
  package var rateLimit: Double?
  /// The base map's tile template. Nil for no base map.
  package var tileURL: String?
  package var tileAttribution = ""
  package var leafletDirectory = "/usr/share/javascript/leaflet"

  package init() {}
}
