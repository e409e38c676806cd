import Arguments
import BeaconClient
import Foundation
import MQTT

struct ListenCommand: Command {
  static let name = "listen"
  static let summary = "Send the registry what gateways publish to an MQTT broker, until stopped."
  static let details = """
    One process serves every gateway. It sends a still beacon once a minute for each gateway, and \
    a tag each second while it moves. It reconnects for ever, and while the registry is away, \
    sightings wait in the queue that 'beacon sync' sends. It needs a submit key.

    Without --topic, it follows the usual topics of Theengs, OpenMQTTGateway, ESPresense, Tasmota, \
    Minew and Ruuvi. Where a message does not name its gateway, the wildcards of --topic do.
    """
  static let examples = [
    "beacon listen mqtt://127.0.0.1:1883",
    "beacon listen mqtts://broker.example.org --username beacon --topic 'site/+/ble'",
  ]

  @Argument("BROKER", "mqtt://HOST:PORT, or mqtts:// for TLS. By default, BEACON_MQTT_URL.")
  var address: String?
  @Option(
    "topic", "A topic to follow, in place of the usual ones.", environment: "BEACON_MQTT_TOPICS")
  var topics: [TopicFilter]
  @Option(
    "username", "The login at the broker.", value: "NAME", environment: "BEACON_MQTT_USERNAME")
  var username: String?
  @Option("password", "Its password.", environment: "BEACON_MQTT_PASSWORD", isSecret: true)
  var password: String?
  @Option(
    "ca-file", "Who may sign the broker's certificate, if not the system's authorities.",
    value: "FILE", environment: "BEACON_MQTT_CA_FILE")
  var authoritiesFile: String?
  var server = ServerOptions()

  func run() async throws {
    let listener = try Listener(broker: broker(), topics: topics, connection: server.connection())
    try await cancellingOnSignal { try await listener.run() }
  }

  /// The errors leave the address out, since it may hold a password.
  private func broker() throws -> Broker {
    let text = address ?? ProcessInfo.processInfo.environment["BEACON_MQTT_URL"] ?? ""
    guard var broker = Broker(url: text) else {
      throw UsageError(
        "give the broker as mqtt://HOST:PORT or mqtts://HOST:PORT, topics with --topic, "
          + "and a password in BEACON_MQTT_PASSWORD")
    }
    func choice(_ option: String?, _ source: CommandParameter, _ inAddress: String?) -> String? {
      source.source == .commandLine ? option : inAddress ?? option
    }
    broker.username = choice(username, $username, broker.username)
    broker.password = choice(password, $password, broker.password)
    guard broker.username != nil || broker.password == nil else {
      throw UsageError("a password needs --username")
    }
    if let file = authoritiesFile {
      guard broker.usesTLS else { throw UsageError("--ca-file is for TLS, so use mqtts://") }
      guard access(file, R_OK) == 0 else { throw CommandFailure(cannot: "read", file) }
      broker.authoritiesFile = file
    }
    return broker
  }
}

extension TopicFilter: ArgumentValue {
  package init(argument: String) throws {
    guard let filter = TopicFilter(argument) else {
      throw UsageError("expected a topic in which + is a whole level, and # the whole last one")
    }
    self = filter
  }
}
