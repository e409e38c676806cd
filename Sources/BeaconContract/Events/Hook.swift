public import Foundation
package import RestRouting

/// An address to which the registry posts events, without its secret.
public struct Hook: Hashable, Identifiable, Codable, Sendable {
  /// What the body of a delivery is. Not an enum, so that a later server can add formats.
  public struct Format: RawRepresentable, Hashable, Codable, Sendable {
    /// The name on the wire.
    public let rawValue: String

    /// Makes a format from its name on the wire.
    public init(rawValue: String) {
      self.rawValue = rawValue
    }

    /// The event itself.
    public static let json = Format(rawValue: "json")
    /// One sentence, as `{"text":...}`, which is what chat rooms take.
    public static let text = Format(rawValue: "text")

    package static let known: [Format] = [.json, .text]
  }

  /// One attempt that failed.
  public struct Failure: Hashable, Codable, Sendable {
    /// When.
    public let at: Date
    /// The id of the event.
    public let event: String
    /// The cause, for people.
    public let reason: String

    package init(at: Date, event: String, reason: String) {
      (self.at, self.event, self.reason) = (at, event, reason)
    }
  }

  private enum CodingKeys: String, CodingKey {
    case id, url, events, format, waiting, dropped, failing, failures
    case createdAt = "created_at"
    case deliveredAt = "delivered_at"
    case isDisabled = "disabled"
  }

  /// The number by which it is deleted.
  public let id: Int
  /// Where it posts.
  public let url: String
  /// What it posts.
  public let events: [RegistryEvent.Kind]
  /// How it posts them.
  public let format: Format
  /// When it was made.
  public let createdAt: Date
  /// When it last delivered an event.
  public package(set) var deliveredAt: Date?
  /// How many events it has yet to deliver.
  public package(set) var waiting = 0
  /// How many expired before it could deliver them.
  public package(set) var dropped = 0
  /// How many attempts have failed since the last that succeeded.
  public package(set) var failing = 0
  /// The last few that failed, newest first.
  public package(set) var failures: [Failure] = []
  /// Whether the receiver has answered 410, and so gets no more.
  public package(set) var isDisabled = false

  package init(id: Int, url: String, events: [RegistryEvent.Kind], format: Format, createdAt: Date)
  {
    (self.id, self.url, self.events) = (id, url, events)
    (self.format, self.createdAt) = (format, createdAt)
  }
}

/// A new hook. The registry does not show its secret again.
public struct IssuedHook: Hashable, Identifiable, Codable, Sendable {
  /// The number by which it is deleted.
  public let id: Int
  /// What a Standard Webhooks library verifies deliveries with.
  public let secret: String

  package init(id: Int, secret: String) {
    (self.id, self.secret) = (id, secret)
  }
}

package struct HookRequest: Codable, Sendable {
  package var url: String
  package let events: [RegistryEvent.Kind]
  package let format: Hook.Format

  package init(url: String, events: [RegistryEvent.Kind]?, format: Hook.Format) {
    (self.url, self.events, self.format) = (url, events ?? RegistryEvent.Kind.alerts, format)
  }

  package init(from decoder: any Decoder) throws {
    try decoder.refuseFields(otherThan: ["url", "events", "format"], of: "a hook")
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    let names = try fields.decodeIfPresent([String].self, forKey: .events)
    guard names != [] else { throw InvalidValue("events is empty; leave it out to get all alerts") }
    let format = try fields.decodeIfPresent(Hook.Format.self, forKey: .format) ?? .json
    guard Hook.Format.known.contains(format) else {
      throw InvalidValue("format \(format.rawValue.quoted) is not json or text")
    }
    try self.init(
      url: fields.decode(String.self, forKey: .url).trimmingCharacters(in: .whitespacesAndNewlines),
      events: names.map(RegistryEvent.Kind.named), format: format)
    try url.checkAsLabel("url")
  }
}

package struct HookList: Codable, Sendable {
  package let hooks: [Hook]

  package init(hooks: [Hook]) {
    self.hooks = hooks
  }
}

package struct HookPath: EndpointInput, Hashable {
  package let id: Int

  package init(_ id: Int) {
    self.id = id
  }

  package init(pathValues: [String], query: Query) throws {
    guard let id = Int(pathValues[0]) else {
      throw APIError.notFound("a hook's id is the number that the list of hooks shows")
    }
    self.id = id
  }

  package var pathValues: [String] { [id.description] }
}
