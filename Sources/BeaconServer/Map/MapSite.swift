import Foundation
import MapPage

/// The map page, filled in with the operator's settings, and the files that it loads.
struct MapSite: Sendable {
  let page: StaticFile
  let files: [String: StaticFile]

  init(settings: Settings) {
    let leaflet = Leaflet(directory: settings.leafletDirectory)
    let policy = [
      "default-src 'none'", "script-src \(leaflet.sources("js"))",
      "style-src \(leaflet.sources("css"))",
      // Photos need the key, so they are fetched into blobs. Leaflet cancels a tile with `data:`.
      "img-src 'self' blob: data:" + (settings.tileURL.flatMap(Self.source(ofTiles:)) ?? ""),
      "connect-src 'self'", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
    ].joined(separator: "; ")

    var contents = MapPage.files.merging(leaflet.files) { own, _ in own }
    let data = [
      ("private", "\(settings.isPrivate)"), ("tiles", settings.tileURL ?? ""),
      ("credit", settings.tileAttribution),
    ].map { " data-\($0)=\"\(Self.escaped($1))\"" }
    let html = String(decoding: contents.removeValue(forKey: "index.html") ?? [], as: UTF8.self)
      .replacingOccurrences(of: "<!-- Leaflet -->", with: leaflet.tags)
      .replacingOccurrences(of: "<body>", with: "<body\(data.joined())>")
    page = StaticFile(name: "index.html", bytes: Array(html.utf8), policy: policy)
    files = Dictionary(
      uniqueKeysWithValues: contents.map { ($0, StaticFile(name: $0, bytes: $1, policy: policy)) })
  }

  /// The tiles' origin after a space, with `*` for a subdomain that varies. Nil for our own origin.
  private static func source(ofTiles template: String) -> String? {
    guard let match = template.prefixMatch(of: #/(?i)(https?:)?//([^/?#]+)/#) else { return nil }
    let scheme = match.1.map { "\($0)//" } ?? ""
    let host = match.2.replacing(#/^.*\}[^.]*\./#, with: "*.")
    // A policy cannot name every host, such as an IPv6 address.
    let isNameable = host.wholeMatch(of: #/(\*\.)?[A-Za-z0-9.\-]+(:[0-9]+)?/#) != nil
    return isNameable ? " \(scheme)\(host)" : " http: https:"
  }

  private static func escaped(_ text: String) -> String {
    text.unicodeScalars.map { "&<>\"".unicodeScalars.contains($0) ? "&#\($0.value);" : String($0) }
      .joined()
  }
}
