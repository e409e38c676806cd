import BeaconContract
import Foundation
import RestMapping

/// An MQTT topic, in the layouts that the known gateways use unless told otherwise.
struct Topic {
  let levels: [String]

  init(_ text: String = "") {
    levels = text.split(separator: "/").map(String.init)
  }

  func has(_ level: String) -> Bool { levels.contains(level) }

  /// The gateway's name, or its address in the registry's spelling.
  var gateway: String? {
    func level(_ offset: Int, from marks: String...) -> String? {
      guard let mark = levels.firstIndex(where: marks.contains) else { return nil }
      return levels.indices.contains(mark + offset) ? levels[mark + offset] : nil
    }
    if has("espresense") { return level(2, from: "devices") ?? level(1, from: "rooms") }
    if let address = level(1, from: "gw", "mg3", "ruuvi").flatMap(MACAddress.init) {
      return address.description
    }
    // Tasmota has `tele/NAME/SENSOR`, and for Home Assistant `NAME/tele/SENSOR`.
    if has("tele") { return level(levels.dropLast().last == "tele" ? -1 : 1, from: "tele") }
    return level(-1, from: "BTtoMQTT", "SYStoMQTT", "LWT", "gw_status")
  }

  /// What a last will, or the message that takes its place, says.
  func isOnline(by payload: String) -> Bool? {
    guard ["LWT", "status", "gw_status"].contains(levels.last) else { return nil }
    return ["online": true, "offline": false][payload.lowercased()]
  }
}

/// Why something was passed over.
enum Omission: String {
  case otherDevice = "no iBeacon in it"
  case gone = "it says that a beacon has gone, which is no hearing"
  case status = "a gateway's own status or settings"
  case alias = "ESPresense gives an alias in place of the identity; remove it in its settings"
  case removal = "it says that a beacon was removed"
}

/// Hands each message to the source that knows it, and keeps track of which gateway is speaking.
struct GatewayReader {
  enum Entry {
    /// For the general reader. `otherwise` is why it is passed over if that finds no beacon in it.
    case record(JSONObject, otherwise: Omission = .otherDevice)
    /// The gateway that the following records come from.
    case sender(id: String)
    case presence(isOnline: Bool)
    case other(Omission)
    case damaged(String)
  }

  private static var sources: [any GatewaySource.Type] {
    [Theengs.self, ESPresense.self, Tasmota.self, Minew.self, Ingics.self, Ruuvi.self]
  }

  private var topic: Topic
  private(set) var gateway: String?

  init(topic: String = "") {
    self.topic = Topic(topic)
    gateway = self.topic.gateway
  }

  /// Nil for an object that no source knows.
  mutating func read(_ message: JSONObject) -> [Entry]? {
    if message["topic"]?.string != nil, message["payload"] != nil {
      return readWrapped(in: message)
    }
    if let state = message["state"]?.string, let presence = presence(by: state) { return presence }
    let known = Self.sources.lazy.compactMap { [topic] in $0.read(message, on: topic) }.first
    return known.map { noting($0) } ?? readWrapped(in: message)
  }

  /// A payload that is not JSON. Nil if neither it nor its topic is known.
  mutating func read(text: String) -> [Entry]? {
    if let entries = presence(by: text) ?? Ingics.read(line: text) { return noting(entries) }
    return topic.gateway == nil ? nil : [.other(.status)]
  }

  /// Loggers such as `mosquitto_sub -F %J` and Node-RED put an object around each message.
  private mutating func readWrapped(in wrapper: JSONObject) -> [Entry]? {
    guard let key = ["payload", "message", "data"].first(where: { wrapper[$0] != nil }),
      let payload = wrapper[key]
    else { return nil }
    if let name = wrapper["topic"]?.string { self = GatewayReader(topic: name) }
    let parsed = payload.string.flatMap { try? JSONNode(parsing: Array($0.utf8)).value } ?? payload
    let messages = (parsed.array ?? [parsed]).compactMap(\.object)
    guard !messages.isEmpty else { return key == "payload" ? read(text: payload.text) : nil }
    // A list is entered a record at a time by the caller, unless it was written as text.
    guard payload.array == nil else { return nil }
    let entries = messages.compactMap { read($0) }
    guard !entries.isEmpty else { return nil }
    return entries.joined().map { entry in
      guard case .record(var record, let omission) = entry else { return entry }
      for (name, value) in wrapper where name != key && record[name] == nil { record[name] = value }
      return .record(record, otherwise: omission)
    }
  }

  private func presence(by payload: String) -> [Entry]? {
    topic.isOnline(by: payload).map { [.presence(isOnline: $0)] }
  }

  private mutating func noting(_ entries: [Entry]) -> [Entry] {
    for case .sender(let id) in entries { gateway = id }
    return entries
  }
}
