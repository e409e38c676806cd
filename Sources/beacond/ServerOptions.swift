import Arguments
import BeaconRegistry
import BeaconServer
import Foundation
import HTTPServer
import Webhooks

/// The flags of `serve`, and the checks that they make sense.
struct ServerOptions: OptionGroup {
  @Option("host", "The address to listen on.", environment: "BEACON_HOST")
  var host = "127.0.0.1"

  @Option("port", "The port to listen on; 0 takes any free one.", environment: "BEACON_PORT")
  var port = 5984

  @Flag("private", "Ask for a key for reading too.", environment: "BEACON_PRIVATE")
  var isPrivate

  @Option(
    "admin-key", "An admin key of at least 16 characters.", value: "KEY",
    environment: "BEACON_ADMIN_KEY",
    isSecret: true)
  var adminKey: String?

  @Option(
    "tls-cert", "A PEM certificate chain, to serve HTTPS.", value: "FILE",
    environment: "BEACON_TLS_CERT")
  var tlsCertificate: String?

  @Option("tls-key", "The certificate's PEM key.", value: "FILE", environment: "BEACON_TLS_KEY")
  var tlsKey: String?

  @Option(
    "public-url", "The address that clients use, behind a proxy.", value: "URL",
    environment: "BEACON_PUBLIC_URL")
  var publicURL: String?

  @Option(
    "cors-origin", "An origin whose pages may call the API; * for any.", value: "ORIGIN",
    environment: "BEACON_CORS_ORIGIN")
  var corsOrigins: [String]

  @Option(
    "tile-url", "The map's tile template, with {z}, {x} and {y}; none for no base map.",
    value: "URL", environment: "BEACON_TILE_URL")
  var tileURL = Self.openStreetMapTiles

  @Option(
    "tile-attribution", "The credit for those tiles, as plain text.", value: "TEXT",
    environment: "BEACON_TILE_ATTRIBUTION")
  var tileAttribution: String?

  @Option(
    "leaflet-dir", "The folder of leaflet.js and leaflet.css, for the map.", value: "DIR",
    environment: "BEACON_LEAFLET_DIR")
  var leafletDirectory = Settings().leafletDirectory

  @Option(
    "keep-sightings", "Prune raw sightings after this many days. Positions and counts remain.",
    value: "DAYS", environment: "BEACON_KEEP_SIGHTINGS")
  var keepSightings: Double?

  @Option(
    "keep-tracks", "Erase tags' stays and sightings after this many days.", value: "DAYS",
    environment: "BEACON_KEEP_TRACKS")
  var keepTracks: Double?

  @Option(
    "keep-history", "Forget owners' edits after this many days.", value: "DAYS",
    environment: "BEACON_KEEP_HISTORY")
  var keepHistory = 365.0

  @Option(
    "gateway-silence", "A gateway is offline after this long unheard.", value: "SECONDS",
    environment: "BEACON_GATEWAY_SILENCE")
  var gatewaySilence = Int(Rules().gatewaySilence)

  @Option(
    "beacon-silence", "An active beacon is silent after this long unheard.", value: "SECONDS",
    environment: "BEACON_BEACON_SILENCE")
  var beaconSilence = Int(Rules().beaconSilence)

  @Option(
    "keep-events", "Delete events after this many days, delivered or not.", value: "DAYS",
    environment: "BEACON_KEEP_EVENTS")
  var keepEvents = 30.0

  @Option(
    "hook-allow", "A private host, address or network, such as 10.1.0.0/16, that hooks may reach.",
    value: "HOST", environment: "BEACON_HOOK_ALLOW")
  var hookAllowances: [String]

  @Option(
    "low-voltage", "A battery is low at this voltage or less. Give every server the same.",
    value: "VOLTS", environment: "BEACON_LOW_VOLTAGE")
  var lowVoltage = Rules().lowVoltage

  @Option(
    "rate-limit", "Requests a second for each key.", value: "N", environment: "BEACON_RATE_LIMIT")
  var rateLimit: Double?

  @Option(
    "sighting-limit", "Sightings a second for each key, with a minute's burst.", value: "N",
    environment: "BEACON_SIGHTING_LIMIT")
  var sightingLimit: Double?

  @Option(
    "keyless-limit",
    "Requests a second for each address (or IPv6 /64) without a valid key, with ten seconds' burst.",
    value: "N", environment: "BEACON_KEYLESS_LIMIT")
  var keylessLimit: Double?

  @Option(
    "proxies",
    "How many proxies in a row add to X-Forwarded-For, from which --keyless-limit then takes the "
      + "address. Only they may reach the server.", value: "N", environment: "BEACON_PROXIES")
  var proxies = 0

  @Option(
    "threads", "Threads that serve connections, 1 to 64; by default one a core, up to 8.",
    value: "N",
    environment: "BEACON_THREADS")
  var threads: Int?

  @Option(
    "log-format", "How to write the log, on standard error.", environment: "BEACON_LOG_FORMAT")
  var logFormat = Log.Format.text

  private static let openStreetMapTiles = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"

  func settings() throws -> Settings {
    try require(adminKey?.count ?? .max >= 16, $adminKey, "must have at least 16 characters")
    // Zero is often read as "no limit", and would delete every sighting.
    for (days, option, what) in [
      (keepSightings, $keepSightings, "sightings"), (keepTracks, $keepTracks, "tracks"),
    ] {
      try require(
        days.map { $0 > 0 && $0 <= 1e5 } ?? true, option,
        "must be above 0 and at most 100000 days; leave it out to keep \(what) for ever")
    }
    try require(
      keepHistory > 0 && keepHistory <= 1e5, $keepHistory, "must be above 0 and at most 100000 days"
    )
    for (rate, option) in [
      (rateLimit, $rateLimit), (sightingLimit, $sightingLimit), (keylessLimit, $keylessLimit),
    ] {
      try require((0.001...1e9).contains(rate ?? 1), option, "must be 0.001 to 1000000000")
    }
    try require((0...10).contains(proxies), $proxies, "must be 0 to 10")
    try require(
      tileURL == "none" || ["{z}", "{x}", "y}"].allSatisfy(tileURL.contains),
      $tileURL, "must hold {z}, {x} and {y}, or be none")
    var settings = Settings()
    settings.isPrivate = isPrivate
    settings.adminKey = adminKey
    settings.isTLS = tlsCertificate != nil
    settings.rateLimit = rateLimit
    settings.sightingLimit = sightingLimit
    settings.keylessLimit = keylessLimit
    settings.proxies = proxies
    settings.publicURL = try publicURL.map(publicAddress)
    settings.corsOrigins = try corsOrigins.map(origin)
    settings.hookRule = try hookRule()
    settings.leafletDirectory = leafletDirectory
    settings.tileURL = tileURL == "none" ? nil : tileURL
    settings.tileAttribution =
      tileAttribution ?? (tileURL.contains("openstreetmap") ? "© OpenStreetMap contributors" : "")
    return settings
  }

  func rules() throws -> Rules {
    try require((0...60).contains(lowVoltage), $lowVoltage, "must be 0 to 60 volts")
    try require(gatewaySilence > 0, $gatewaySilence, "must be 1 second or more")
    try require(
      (1...1_000_000_000).contains(beaconSilence), $beaconSilence, "must be 1 to 1000000000 seconds"
    )
    try require(
      keepEvents > 0 && keepEvents <= 1e5, $keepEvents, "must be above 0 and at most 100000 days")
    var rules = Rules()
    rules.beaconSilence = Double(beaconSilence)
    rules.gatewaySilence = Double(gatewaySilence)
    rules.lowVoltage = lowVoltage
    return rules
  }

  func configuration() throws -> Server.Configuration {
    try require((0...65_535).contains(port), $port, "must be 0 to 65535")
    try require(
      tlsCertificate == nil || tlsKey != nil, $tlsCertificate,
      "needs --tls-key or BEACON_TLS_KEY too")
    try require(
      tlsKey == nil || tlsCertificate != nil, $tlsKey, "needs --tls-cert or BEACON_TLS_CERT too")
    try require((1...64).contains(threads ?? 1), $threads, "must be 1 to 64")
    var configuration = Server.Configuration(host: host, port: port)
    if let threads { configuration.threads = threads }
    if let tlsCertificate, let tlsKey {
      configuration.tls = Server.TLS(certificate: try read(tlsCertificate), key: try read(tlsKey))
    }
    return configuration
  }

  private func require(_ condition: Bool, _ parameter: CommandParameter, _ rule: String) throws {
    if !condition { throw UsageError("\(parameter.origin) \(rule)") }
  }

  private func hookRule() throws -> AddressRule {
    do {
      return try AddressRule(
        allowing: hookAllowances.flatMap { $0.split { $0 == "," || $0 == " " } }.map(String.init))
    } catch {
      throw UsageError("\($hookAllowances.origin) \(error)")
    }
  }

  private func publicAddress(_ text: String) throws -> URL {
    guard text.wholeMatch(of: #/(?i)https?://[^?#]+/#) != nil, let url = URL(string: text),
      url.host() != nil
    else { throw UsageError("\($publicURL.origin) must be an address such as https://example.org") }
    return url
  }

  /// As a browser sends it. Web views have schemes of their own, so any scheme will do.
  private func origin(_ text: String) throws -> String {
    let origin = text.trimmingCharacters(in: ["/"]).lowercased()
    try require(
      origin.wholeMatch(of: #/\*|[a-z][a-z0-9+.\-]*://[^/?#@*]+/#) != nil, $corsOrigins,
      "must be * or one site with no path, such as https://example.org")
    let hasDefaultPort = origin.wholeMatch(of: #/http://.*:80|https://.*:443/#) != nil
    return hasDefaultPort ? origin.replacing(/:\d+$/, with: "") : origin
  }

  private func read(_ path: String) throws -> String {
    do {
      return try String(contentsOfFile: path, encoding: .utf8)
    } catch {
      throw CommandFailure("cannot read \(path): \(cause(of: error))")
    }
  }
}

extension Log.Format: ArgumentValue {}
