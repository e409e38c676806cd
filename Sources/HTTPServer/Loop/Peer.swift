import CMicroHTTPD
import RestRouting

/// One client's connection: whether it is suspended, and by when it must move on.
final class Peer {
  /// How long a request waits for its handler before it is suspended.
  private static let parkingTime = Duration.milliseconds(5)

  let connection: OpaquePointer
  let socket: Socket
  let address: String
  private let loop: EventLoop
  private(set) var exchange: Exchange?
  var idleTask: IdleTask?
  /// Whether a reply went out while the client may still be sending.
  var expectsMoreInput = false
  private var isSuspended = false
  private var isParked = false
  private var deadline: Uptime?
  private(set) var quietSince: Uptime

  init(connection: OpaquePointer, loop: EventLoop) {
    self.connection = connection
    self.loop = loop
    socket = Socket(descriptor: mhd_socket(connection))
    address = socket.remoteAddress
    quietSince = loop.now
    setDeadline(after: loop.limits.headerTimeout)
  }

  /// Whether the headers of a request are in and its reply is not yet out.
  var isServing: Bool { exchange.map { $0.stage != .headers } ?? false }
  /// Whether it waits for the client to read, in which case libmicrohttpd's own timeout applies.
  var isSending: Bool { exchange?.stage == .replying && !isSuspended }
  var waitsForStream: Bool { exchange?.stage == .replying && isSuspended }
  var isOverdue: Bool { !isSuspended && deadline.map { $0 < loop.now } == true }

  var requestHeaders: HTTPHeaders {
    var headers: HTTPHeaders = [:]
    withUnsafeMutablePointer(to: &headers) { headers in
      _ = MHD_get_connection_values(connection, .HEADER_KIND, appendHeader, headers)
    }
    return headers
  }

  func beginExchange(target: String) {
    noteActivity()
    exchange = Exchange(target: target, peer: self, loop: loop)
  }

  func endExchange() {
    noteActivity()
    isParked = false
    exchange.take()?.close()
    setDeadline(after: loop.limits.idleTimeout)
  }

  func noteActivity() {
    quietSince = loop.now
    loop.noteProgress()
  }

  // MARK: - Deadlines, which a trickle of bytes does not put off as it does the idle timeout

  func setDeadline(after duration: Duration) {
    deadline = loop.now + duration
  }

  func extendDeadline(forBodyBytes count: Int) {
    let earned = Duration.seconds(count) / max(1, loop.limits.minimumBodyBytesPerSecond)
    deadline = deadline.map { min($0 + earned, loop.now + loop.limits.bodyTimeout) }
  }

  func clearDeadline() {
    deadline = nil
  }

  // MARK: - Waiting for the handler

  /// Leaves a whole request unanswered, so that libmicrohttpd asks again on its next run.
  ///
  /// Suspending and resuming cost four system calls, which a quick handler is spared. The first
  /// time never suspends: libmicrohttpd would go on reading, and drop a client that half-closed.
  func park() {
    if !isParked {
      isParked = true
      quietSince = loop.now
    } else if !loop.hasRoomToPark || quietSince + Self.parkingTime < loop.now {
      return suspend()
    }
    loop.parkedCount += 1
  }

  func suspend() {
    guard !isSuspended else { return }
    isSuspended = true
    quietSince = loop.now
    MHD_suspend_connection(connection)
  }

  func resume() {
    loop.noteProgress()
    guard isSuspended else { return }
    isSuspended = false
    // The wait was not the client's doing.
    deadline = deadline.map { $0 + (loop.now - quietSince) }
    quietSince = loop.now
    MHD_resume_connection(connection)
  }

  /// Deals with a client that has closed its side. It may yet be waiting for a handler's reply.
  func noteHangUp() {
    if isSuspended { exchange?.cancel() } else { disconnect() }
  }

  /// Shuts the socket, which libmicrohttpd then notices and closes.
  func disconnect() {
    expectsMoreInput = false
    exchange?.resetIfUnframed()
    socket.shutDown()
    exchange?.cancel()
  }
}

private func appendHeader(
  to headers: UnsafeMutableRawPointer?, _: MHD_ValueKind, name: UnsafePointer<CChar>?,
  value: UnsafePointer<CChar>?
) -> MHD_Result {
  guard let headers, let name, let value else { return .YES }
  var text = String(cString: value)
  while text.utf8.last == 0x20 || text.utf8.last == 0x09 { text.unicodeScalars.removeLast() }
  headers.assumingMemoryBound(to: HTTPHeaders.self).pointee.append(String(cString: name), text)
  return .YES
}
