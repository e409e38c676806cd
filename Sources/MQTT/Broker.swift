import CMosquitto
import Foundation

/// Where an MQTT broker is, and how to be let in. Printing it shows no password.
package struct Broker: Sendable, CustomStringConvertible {
  package let host: String
  package let port: Int
  package let usesTLS: Bool
  package var username: String?
  package var password: String?
  /// The certificate authorities to trust, in place of the system's.
  package var authoritiesFile: String?

  /// Nil unless the text is `mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT]`.
  package init?(url text: String) {
    guard let parts = URLComponents(string: text.trimmingCharacters(in: .whitespacesAndNewlines)),
      let scheme = parts.scheme?.lowercased(), ["mqtt", "mqtts"].contains(scheme),
      let host = parts.host, !host.isEmpty, (1...65_535).contains(parts.port ?? 1),
      ["", "/"].contains(parts.path), parts.query == nil, parts.fragment == nil
    else { return nil }
    self.host = host.trimmingCharacters(in: ["[", "]"])
    usesTLS = scheme == "mqtts"
    port = parts.port ?? (usesTLS ? 8883 : 1883)
    (username, password) = (parts.user, parts.password)
  }

  package var description: String {
    "\(usesTLS ? "mqtts" : "mqtt")://\(host.contains(":") ? "[\(host)]" : host):\(port)"
  }
}

/// Topics to subscribe to: `+` stands for one level, and a final `#` for any number.
package struct TopicFilter: Hashable, Sendable, CustomStringConvertible {
  package let description: String

  package init?(_ text: String) {
    guard !text.isEmpty, mosquitto_sub_topic_check(text) == 0,
      mosquitto_validate_utf8(text, Int32(clamping: text.utf8.count)) == 0
    else { return nil }
    description = text
  }

  /// The levels of a topic that the wildcards stand for, or nil if it does not match.
  package func wildcards(in topic: String) -> [String]? {
    let (wanted, levels) = (
      description.components(separatedBy: "/"), topic.components(separatedBy: "/")
    )
    var found: [String] = []
    for (index, level) in wanted.enumerated() {
      if level == "#" { return found + levels.dropFirst(index) }
      guard index < levels.count, level == "+" || level == levels[index] else { return nil }
      if level == "+" { found.append(levels[index]) }
    }
    return wanted.count == levels.count ? found : nil
  }
}
