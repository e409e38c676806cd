import CLinux
import CMicroHTTPD
import Foundation

/// The libmicrohttpd handle, and the way from its callbacks to the ``EventLoop``.
///
/// It runs without its own thread, which hangs when exactly 128 or 256 sockets are ready at once.
struct Daemon {
  /// Each connection's buffer, which bounds the request line and headers together.
  static let bufferSize = 32 * 1_024

  private let handle: OpaquePointer

  /// The loop must outlive the daemon.
  init(tls: Server.TLS?, loop: EventLoop) throws(ServerError) {
    let idleSeconds = UInt32(clamping: max(1, loop.limits.idleTimeout.components.seconds))
    let handle = mhd_start(
      UInt32(clamping: loop.limits.connections), idleSeconds, Self.bufferSize,
      tls?.certificate, tls?.key, Unmanaged.passUnretained(loop).toOpaque(), onConnection, onTarget,
      onRequest, onCompletion)
    guard let handle else {
      throw ServerError(
        description: tls == nil
          ? "libmicrohttpd could not start"
          : "TLS needs a certificate and its own unencrypted key, both in PEM form")
    }
    self.handle = handle
  }

  /// Becomes readable when any socket is ready.
  var descriptor: Int32 { mhd_epoll_descriptor(handle) }

  /// How long the daemon can be left alone if no socket becomes ready.
  var patienceMilliseconds: Int32 {
    var milliseconds: UInt64 = 0
    return MHD_get_timeout(handle, &milliseconds) == .YES ? Int32(clamping: milliseconds) : .max
  }

  /// Takes one step on each connection that is ready.
  func run() {
    MHD_run(handle)
  }

  /// Takes over a client's socket, and closes it if that fails.
  func add(_ socket: Socket) -> Bool {
    // The address would serve only limits by address, which are not set.
    var address = sockaddr()
    let length = socklen_t(MemoryLayout<sockaddr>.size)
    return MHD_add_connection(handle, socket.descriptor, &address, length) == .YES
  }

  /// Closes every connection. It aborts the process if any is suspended.
  func stop() {
    MHD_stop_daemon(handle)
  }
}

extension UnsafeMutableRawPointer {
  /// The object that a C callback was given as its context.
  func borrowed<Object: AnyObject>(as _: Object.Type) -> Object {
    Unmanaged<Object>.fromOpaque(self).takeUnretainedValue()
  }
}

private typealias Context = UnsafeMutableRawPointer?
private typealias Text = UnsafePointer<CChar>?

private func onConnection(
  loop: Context, connection: OpaquePointer?, peer: UnsafeMutablePointer<Context>?,
  event: MHD_ConnectionNotificationCode
) {
  guard let loop = loop?.borrowed(as: EventLoop.self), let connection else { return }
  if event == .CONNECTION_NOTIFY_STARTED {
    peer?.pointee = Unmanaged.passUnretained(loop.opened(connection)).toOpaque()
  } else {
    peer?.pointee = nil
    loop.closed(connection)
  }
}

/// The only sight of the target before libmicrohttpd decodes `%2F` and cuts it at `%00`.
private func onTarget(_: Context, target: Text, connection: OpaquePointer?) -> Context {
  guard let peer = mhd_socket_context(connection)?.borrowed(as: Peer.self) else { return nil }
  peer.beginExchange(target: target.map(text(ofTarget:)) ?? "")
  // It goes on to parse the query in place, and hangs up if a few hundred parameters fill its
  // buffer. Nothing here reads them, so it is left an empty query.
  if let target, let mark = strchr(target, Int32(UInt8(ascii: "?"))) { mark[1] = 0 }
  // Nor is it left an escape: later versions refuse `%00` and a bare `%` with a page of their own.
  var rest = target.map(UnsafeMutablePointer.init(mutating:))
  while let escape = rest.flatMap({ strchr($0, Int32(UInt8(ascii: "%"))) }) {
    escape.pointee = CChar(UInt8(ascii: "_"))
    rest = escape
  }
  return Unmanaged.passUnretained(peer).toOpaque()
}

private func text(ofTarget target: UnsafePointer<CChar>) -> String {
  if let text = String(validatingCString: target) { return text }
  return UnsafeRawBufferPointer(start: target, count: strlen(target)).map { byte in
    byte < 0x80 ? String(Unicode.Scalar(byte)) : "%" + String(byte, radix: 16, uppercase: true)
  }.joined()
}

private func onRequest(
  _: Context, _: OpaquePointer?, _: Text, method: Text, version: Text, piece: Text,
  pieceSize: UnsafeMutablePointer<Int>?, context: UnsafeMutablePointer<Context>?
) -> MHD_Result {
  guard let peer = context?.pointee?.borrowed(as: Peer.self), let exchange = peer.exchange,
    let method, let version
  else { return .NO }
  guard let piece, let pieceSize else {
    return exchange.advance(method: method, version: version) ? .YES : .NO
  }
  peer.noteActivity()
  exchange.receive(UnsafeRawBufferPointer(start: piece, count: pieceSize.pointee))
  pieceSize.pointee = 0
  return .YES
}

private func onCompletion(
  _: Context, _: OpaquePointer?, context: UnsafeMutablePointer<Context>?,
  outcome: MHD_RequestTerminationCode
) {
  let peer = context?.pointee?.borrowed(as: Peer.self)
  if outcome != .REQUEST_TERMINATED_COMPLETED_OK { peer?.exchange?.resetIfUnframed() }
  peer?.endExchange()
}
