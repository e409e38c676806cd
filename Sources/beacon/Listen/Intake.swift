import Arguments
import BeaconClient
import BeaconFiles
import Foundation
import MQTT
import Thinning

/// Turns a broker's messages into the sightings and presence that the registry should get.
struct Intake {
  /// How many sightings may wait in memory while the disk takes none.
  private static let mostUnsaved = 100_000
  /// A tag is not followed by readings that are later than this.
  private static let clockSeconds = 10.0

  var log = ListenLog()
  var attendance = Attendance()
  private(set) var unsaved: [Sighting] = []
  private var thinning = Thinning()
  private let messages = GatewayMessages(isLive: true)
  private let topics: [TopicFilter]

  /// `topics` are those that the user gave.
  init(topics: [TopicFilter]) {
    self.topics = topics
  }

  mutating func learn(tags: Set<BeaconID>, gateways: [Gateway]) {
    thinning.tags = tags
    attendance.learn(gateways)
  }

  mutating func read(_ message: Subscription.Message) {
    let (topic, now) = (message.topic, Date())
    guard let payload = message.payload else {
      return refuse(topic, "it is longer than \(Subscription.payloadBytes) bytes")
    }
    // An empty message only clears a retained one.
    guard !payload.isEmpty else { return }
    let events = messages.read(topic: topic, payload: payload)
    let sender = messages.sender.flatMap { try? Gateway.id(spelled: $0) }
    let isGateway = GatewayMessages.isOnlyForGateways(topic)
    if case .presence(_, let isOnline)? = events.first, let sender {
      guard message.isRetained else {
        return attendance.note(sender, isOnline: isOnline, at: now, isGateway: isGateway)
      }
      if !isOnline { attendance.noteOldWill(of: sender, at: now) }
    }
    guard !message.isRetained else { return }
    if let sender { attendance.note(sender, isOnline: true, at: now, isGateway: isGateway) }
    for event in events {
      switch event {
      case .hearing(let hearing):
        do { try take(hearing, on: topic, now: now) } catch { refuse(topic, error.reason) }
      case .refusal(let reason): refuse(topic, reason)
      case .warning(let text): log.once("Warning: \(text)")
      case .passedOver(let reason):
        log.once(
          "Passed over, with any like it: a message on \(topic.quoted): \(reason)", key: reason)
      case .presence: break
      }
    }
  }

  mutating func expire(everything: Bool = false) {
    keep(thinning.expire(now: everything ? .infinity : ProcessInfo.processInfo.systemUptime))
    attendance.expire(now: Date())
    log.summarize()
  }

  /// As many as make one request.
  mutating func takeUnsaved() -> [Sighting] {
    defer { unsaved = Array(unsaved.dropFirst(1_000)) }
    return Array(unsaved.prefix(1_000))
  }

  mutating func putBack(_ sightings: [Sighting]) {
    unsaved.insert(contentsOf: sightings, at: 0)
  }

  private mutating func take(_ hearing: Hearing, on topic: String, now: Date) throws(InvalidValue) {
    let gateway = try Gateway.id(spelled: hearing.gateway ?? name(in: topic, of: hearing))
    var sighting = hearing.sighting(by: gateway)
    // A time to come would hide all that other gateways say of a tag until then.
    sighting.observedAt = min(hearing.observedAt ?? now, now)
    try sighting.validate(now: now)
    if let lag = hearing.observedAt.map(now.timeIntervalSince), abs(lag) > Self.clockSeconds {
      let remark =
        lag < 0
        ? "ahead, so the time of arrival is used"
        : "behind; unless it is catching up, set its clock, or tags will be misplaced"
      log.once(
        "Warning: the times of \(gateway.quoted) are \(Int(abs(lag))) s \(remark)",
        key: "clock \(gateway)")
    }
    log.once("Hearing beacons through \(gateway.quoted).", key: "gateway \(gateway)")
    attendance.note(gateway, isOnline: true, at: now, isGateway: true)
    keep(thinning.hear(sighting, by: gateway, now: ProcessInfo.processInfo.systemUptime))
  }

  /// What the wildcards stand for, less any level that names the beacon; or else the whole topic.
  private func name(in topic: String, of hearing: Hearing) -> String {
    let uuid = hearing.beacon.uuid.uuidString.lowercased().filter { $0 != "-" }
    let levels = topics.lazy.compactMap { $0.wildcards(in: topic) }.first?.filter { level in
      !level.isEmpty && !level.lowercased().filter { $0 != "-" }.contains(uuid)
        && (hearing.mac == nil || MACAddress(level) != hearing.mac)
    }
    return levels.flatMap { $0.isEmpty ? nil : $0.joined(separator: "/") } ?? topic
  }

  private mutating func keep(_ sightings: [Sighting]) {
    guard unsaved.count < Self.mostUnsaved else {
      if !sightings.isEmpty { log.note("Lost a sighting, since none can be saved.") }
      return
    }
    unsaved += sightings
  }

  private mutating func refuse(_ topic: String, _ reason: String) {
    log.note("Refused: a message on \(topic.quoted): \(reason)")
  }
}

/// Which gateways are online, and what the registry has yet to be told of that.
struct Attendance {
  private struct Entry {
    var latest: Presence
    var reported: Presence?
  }

  private static let mostGateways = 10_000
  private static let heartbeatSeconds = 30.0
  /// How long a gateway has to belie a last will that the broker had kept.
  private static let graceSeconds = 5.0

  private var entries: [String: Entry] = [:]
  private var oldWills: [String: Date] = [:]
  /// Whether each gateway that the registry knows is online there.
  private var registered: [String: Bool] = [:]

  mutating func learn(_ gateways: [Gateway]) {
    registered = Dictionary(gateways.map { ($0.id, $0.isOnline) }) { first, _ in first }
    // The will's age is unknown, so it makes no gateway, and yields to anything that was heard.
    for (id, time) in oldWills where -time.timeIntervalSinceNow > Self.graceSeconds {
      if registered[id] == true { note(id, isOnline: false, at: time, isGateway: true) }
      oldWills[id] = nil
    }
  }

  /// Plugs and lamps share some topics with gateways, so there only a known gateway counts.
  mutating func note(_ id: String, isOnline: Bool, at time: Date, isGateway: Bool) {
    oldWills[id] = nil
    let isNew = (isGateway || registered[id] != nil) && entries.count < Self.mostGateways
    guard entries[id] != nil || isNew else { return }
    let presence = Presence(gateway: id, isOnline: isOnline, observedAt: time)
    entries[id, default: Entry(latest: presence)].latest = presence
  }

  mutating func noteOldWill(of id: String, at time: Date) {
    if oldWills.count < Self.mostGateways { oldWills[id] = time }
  }

  func due(now: Date) -> [Presence] {
    entries.values.filter { entry in
      guard let reported = entry.reported, let time = reported.observedAt,
        reported.isOnline == entry.latest.isOnline
      else { return true }
      return entry.latest != reported && abs(now.timeIntervalSince(time)) >= Self.heartbeatSeconds
    }.map(\.latest)
  }

  mutating func didReport(_ reports: [Presence]) {
    for report in reports { entries[report.gateway]?.reported = report }
  }

  mutating func expire(now: Date) {
    entries = entries.filter {
      $1.latest != $1.reported || now.timeIntervalSince($1.latest.observedAt ?? now) < 600
    }
  }
}

/// Standard error for a process that runs for months: no line repeats, and none can flood it.
struct ListenLog {
  enum Subject { case broker, outbox, sightings, presence, tags }

  private static let linesAMinute = 20
  private static let mostKeys = 2_000

  private var states: [Subject: String] = [:]
  private var keys: Set<String> = []
  private var lines = 0
  private var minuteStart = ContinuousClock.now

  /// Says how something stands, if that has changed.
  mutating func set(_ subject: Subject, to line: String) {
    if states.updateValue(line, forKey: subject) != line { Output.error.note(line) }
  }

  mutating func clear(_ subject: Subject, saying line: String? = nil) {
    if states.removeValue(forKey: subject) != nil, let line { Output.error.note(line) }
  }

  mutating func once(_ line: @autoclosure () -> String, key: String? = nil) {
    guard keys.count < Self.mostKeys, keys.insert(key ?? line()).inserted else { return }
    Output.error.note(line())
  }

  mutating func note(_ line: @autoclosure () -> String) {
    lines += 1
    if lines <= Self.linesAMinute { Output.error.note(line()) }
  }

  mutating func summarize() {
    guard minuteStart.duration(to: .now) >= .seconds(60) else { return }
    let unlisted = lines - Self.linesAMinute
    if unlisted > 0 { Output.error.note("\(unlisted) more were refused or lost in that minute.") }
    (lines, minuteStart) = (0, .now)
  }
}
