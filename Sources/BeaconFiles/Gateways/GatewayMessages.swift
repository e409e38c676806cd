import BeaconContract
import Foundation
import RestMapping

/// Reads a broker's messages one at a time, as `FileReader` reads a log of them.
package final class GatewayMessages {
  package enum Event: Equatable, Sendable {
    case hearing(Hearing)
    case presence(gateway: String, isOnline: Bool)
    /// Why this is no hearing. There are only a few reasons, so they can be counted.
    case passedOver(String)
    case refusal(String)
    /// Each comes once.
    case warning(String)
  }

  /// Where the known gateways publish unless they are told otherwise.
  package static let usualTopics = [
    "+/+/BTtoMQTT/#", "+/+/SYStoMQTT", "+/+/LWT",
    "espresense/devices/+/+", "espresense/rooms/+", "espresense/rooms/+/status",
    "espresense/rooms/+/telemetry",
    "tele/+/SENSOR", "tele/+/STATE", "+/tele/SENSOR", "+/tele/STATE",
    "/gw/+/status", "gw/+/status", "/mg3/+/status", "ruuvi/#",
  ]

  /// False for the topics that Tasmota's plugs and lamps, and other devices' last wills, also use.
  package static func isOnlyForGateways(_ topic: String) -> Bool {
    let topic = Topic(topic)
    return !topic.has("tele") && (!topic.has("LWT") || topic.levels.first == "home")
  }

  /// The gateway that the last message came from, if it or its topic says.
  package private(set) var sender: String?
  private let isLive: Bool
  private let options: ReadingOptions
  private let flattener: Flattener
  private let times: TimeReader
  private var events: [Event] = []
  private lazy var report = Report { [unowned self] in
    if case .warning(let text) = $0 { events.append(.warning(text.dropping("line 1: "))) }
  }

  /// Of live messages, a time that names no zone is left out, since their arrival tells it better.
  package init(options: ReadingOptions = ReadingOptions(), isLive: Bool = false) {
    (self.options, self.isLive) = (options, isLive)
    flattener = Flattener(vocabulary: Vocabulary(mapping: options.columns))
    times = TimeReader(order: options.dateOrder, zone: isLive ? .gmt : options.timeZone)
  }

  package func read(topic: String, payload: [UInt8]) -> [Event] {
    var reader = GatewayReader(topic: topic)
    let json = try? JSONNode(parsing: payload, maxDepth: Limits.nesting).value
    if let messages = json?.array ?? json?.object.map({ [.object($0)] }) {
      for message in messages.map({ $0.object ?? [:] }) {
        let entries = reader.read(message) ?? [.record(message)]
        for entry in entries { take(entry, from: reader.gateway) }
      }
    } else if payload.first == UInt8(ascii: "{") || payload.first == UInt8(ascii: "[") {
      events.append(.refusal("the message is not JSON"))
    } else {
      for line in payload.split(whereSeparator: \.endsLine) {
        let entries = reader.read(text: String(decoding: line, as: UTF8.self).trimmed)
        for entry in entries ?? [.other(.otherDevice)] { take(entry, from: reader.gateway) }
      }
    }
    sender = reader.gateway
    defer { events = [] }
    return events
  }

  private func take(_ entry: GatewayReader.Entry, from gateway: String?) {
    switch entry {
    case .record(let record, let omission):
      var row = flattener.row(record, line: 1, at: Surroundings())
      (row.origin, row.gateway) = (.gateway, gateway)
      let event = row.hasIdentity(options) ? hearing(in: row) : .passedOver(omission.rawValue)
      events.append(event)
    case .presence(let isOnline):
      events.append(
        gateway.map { .presence(gateway: $0, isOnline: isOnline) }
          ?? .passedOver(Omission.status.rawValue))
    case .other(let omission): events.append(.passedOver(omission.rawValue))
    case .damaged(let reason): events.append(.refusal(reason))
    case .sender: break
    }
  }

  private func hearing(in row: Row) -> Event {
    let cells = Cells(row: row, layout: Layout(row.columns, rows: [row]), options: options)
    if let omission = cells.omission { return .passedOver(omission.rawValue) }
    do {
      if let failure = cells.hexadecimalRefusal { throw failure }
      times.hasMetLocalTime = false
      var hearing = try cells.hearing(times: times, batteries: .init([cells]), report: report)
      if isLive, times.hasMetLocalTime { hearing.observedAt = nil }
      return .hearing(hearing)
    } catch {
      return .refusal("\(error)".dropping("line 1: "))
    }
  }
}
