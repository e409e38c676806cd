import CMosquitto
import Foundation

/// One connection, used by one thread. libmosquitto's own reconnecting gives up on a name that does
/// not resolve and on any TLS error, so each attempt is a new session.
final class Session {
  typealias Failure = Subscription.Failure

  private static let library = mosquitto_lib_init()
  private static let keepAliveSeconds: Int32 = 15
  private static let handshakeSeconds = 10

  private let handle: OpaquePointer
  private let filters: [TopicFilter]
  private let deadline: ContinuousClock.Instant
  private var events: [Subscription.Event] = []
  private var failure: Failure?
  /// libmosquitto tells the cause of a TLS error only to its log.
  private var loggedError: String?
  private(set) var isSubscribed = false

  init(to filters: [TopicFilter], on broker: Broker) throws(Failure) {
    guard Self.library == 0, let handle = mosquitto_new(nil, true, nil) else {
      throw Failure(kind: .connection, reason: "libmosquitto could not start")
    }
    (self.handle, self.filters) = (handle, filters)
    deadline = .now + .seconds(Self.handshakeSeconds)
    setCallbacks()
    if let username = broker.username {
      try check(mosquitto_username_pw_set(handle, username, broker.password), .login)
    }
    if let file = broker.authoritiesFile {
      try check(mosquitto_tls_set(handle, file, nil, nil, nil, nil), .certificate)
    } else if broker.usesTLS {
      try check(mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, 1), .certificate)
    }
    try check(mosquitto_connect(handle, broker.host, Int32(broker.port), Self.keepAliveSeconds))
  }

  deinit {
    mosquitto_log_callback_set(handle, nil)
    mosquitto_disconnect(handle)
    mosquitto_destroy(handle)
  }

  /// Waits briefly for the network. What came before a failure is handed over before it is thrown.
  func step() throws(Failure) -> [Subscription.Event] {
    if let failure { throw failure }
    do {
      try check(mosquitto_loop(handle, 200, 1))
    } catch {
      failure = failure ?? error
    }
    if !isSubscribed, failure == nil, .now > deadline {
      failure = Failure(kind: .connection, reason: "no answer in \(Self.handshakeSeconds) s")
    }
    defer { events = [] }
    return events
  }

  private func check(_ code: Int32, _ kind: Failure.Kind = .connection) throws(Failure) {
    guard code != 0 else { return }
    let reason = Self.phrase(mosquitto_strerror(code))
    guard let loggedError else { throw Failure(kind: kind, reason: reason) }
    let causes = [
      ("host name verification", "its certificate is for another host"),
      ("certificate verify failed", "its certificate has expired, or its authority is not trusted"),
      ("load CA certificates", "the file of authorities holds no certificate in PEM form"),
    ]
    guard let cause = causes.first(where: { loggedError.contains($0.0) }) else {
      throw Failure(kind: kind, reason: "\(reason) (\(loggedError))")
    }
    throw Failure(kind: .certificate, reason: cause.1)
  }

  private func setCallbacks() {
    mosquitto_user_data_set(handle, Unmanaged.passUnretained(self).toOpaque())
    mosquitto_connect_callback_set(handle) { Session.at($1)?.connected(code: $2) }
    mosquitto_subscribe_callback_set(handle) { _, session, _, count, grants in
      Session.at(session)?.subscribed(Array(UnsafeBufferPointer(start: grants, count: Int(count))))
    }
    mosquitto_message_callback_set(handle) { _, session, message in
      if let message { Session.at(session)?.received(message.pointee) }
    }
    mosquitto_log_callback_set(handle) { _, session, level, text in
      guard level == MOSQ_LOG_ERR, let text, let session = Session.at(session) else { return }
      session.loggedError = session.loggedError ?? String(cString: text)
    }
  }

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> Session? {
    pointer.map { Unmanaged<Session>.fromOpaque($0).takeUnretainedValue() }
  }

  private func connected(code: Int32) {
    switch code {
    case 0:
      let names = filters.map { strdup($0.description) }
      defer { for name in names { free(name) } }
      mosquitto_subscribe_multiple(handle, nil, Int32(names.count), names, 0, 0, nil)
    case 4, 5: failure = Failure(kind: .login, reason: "it does not accept the login")
    default:
      failure = Failure(kind: .connection, reason: Self.phrase(mosquitto_connack_string(code)))
    }
  }

  private func subscribed(_ grants: [Int32]) {
    let denied = zip(filters, grants).filter { $1 > 2 }.map(\.0)
    guard denied.count < filters.count else {
      failure = Failure(kind: .login, reason: "it allows this login none of the topics")
      return
    }
    isSubscribed = true
    events.append(.subscribed(denied: denied))
  }

  private func received(_ message: mosquitto_message) {
    let bytes = UnsafeRawBufferPointer(start: message.payload, count: Int(message.payloadlen))
    let payload = bytes.count <= Subscription.payloadBytes ? Array(bytes) : nil
    events.append(
      .message(
        .init(topic: String(cString: message.topic), payload: payload, isRetained: message.retain)))
  }

  private static func phrase(_ sentence: UnsafePointer<CChar>) -> String {
    let text = String(cString: sentence).trimmingCharacters(in: ["."])
    return text.prefix(1).lowercased() + text.dropFirst()
  }
}
