import CCurl
import Foundation

/// Posts messages one after another, and keeps its connection open between them.
///
/// Unchecked because `lock` guards `isAbandoned`, and only the one post under way uses the rest.
package final class Courier: @unchecked Sendable {
  package enum Outcome: Sendable {
    case answered(status: Int, retryAfter: Duration)
    case unreached(reason: String)
  }

  private static let timeoutSeconds = 15
  /// The body of a reply is read only so that its connection can be used again.
  private static let mostReplyBytes = 64 << 10
  private static let initialization = curl_global_init(Int(CURL_GLOBAL_SSL))

  private let rule: AddressRule
  private let userAgent: String
  private let handle: UnsafeMutableRawPointer?
  private let lock = NSLock()
  private var isAbandoned = false
  private var host = ""
  private var refused: IPAddress?
  private var wasAllowed = false
  private var replyBytes = 0

  package init(obeying rule: AddressRule, userAgent: String) {
    self.rule = rule
    self.userAgent = userAgent
    handle = Self.initialization == CURLE_OK ? curl_easy_init() : nil
  }

  deinit {
    curl_easy_cleanup(handle)
  }

  /// It waits on a thread of its own, since receivers that hang would use up any pool.
  package func post(_ message: Message, to target: Target) async -> Outcome {
    await withTaskCancellationHandler {
      await withCheckedContinuation { continuation in
        Thread.detachNewThread { continuation.resume(returning: self.send(message, to: target)) }
      }
    } onCancel: {
      lock.withLock { isAbandoned = true }
    }
  }

  private func send(_ message: Message, to target: Target) -> Outcome {
    guard let handle else { return .unreached(reason: "libcurl did not start") }
    (host, refused, wasAllowed, replyBytes) = (target.host, nil, false, 0)
    let headers = (message.headers + ["Expect:"]).reduce(nil) { curl_slist_append($0, $1) }
    defer {
      curl_easy_reset(handle)
      curl_slist_free_all(headers)
    }
    curl_set_pointer(handle, CURLOPT_URL, target.url)
    curl_set_pointer(handle, CURLOPT_HTTPHEADER, headers)
    curl_set_pointer(handle, CURLOPT_USERAGENT, userAgent)
    curl_set_number(handle, CURLOPT_POSTFIELDSIZE, message.body.count)
    curl_set_pointer(handle, CURLOPT_COPYPOSTFIELDS, message.body)
    // Through a proxy, the address that is checked would be the proxy's.
    curl_set_pointer(handle, CURLOPT_PROXY, "")
    curl_set_number(handle, CURLOPT_FOLLOWLOCATION, 0)
    curl_set_number(handle, CURLOPT_NOSIGNAL, 1)
    curl_set_number(handle, CURLOPT_TIMEOUT, Self.timeoutSeconds)
    let context = Unmanaged.passUnretained(self).toOpaque()
    curl_set_callbacks(
      handle, context, { _, _, count, _ in count }, { Courier.at($3).discard(count: $2) },
      { context, _, _, _, _ in Courier.at(context).shouldStop ? 1 : 0 })
    curl_set_socket_opener(handle, context) { context, _, address in
      address.map { Courier.at(context).openSocket(to: $0) } ?? -1
    }

    let code = curl_easy_perform(handle)
    let status = curl_status(handle)
    if status >= 200 {
      return .answered(status: status, retryAfter: .seconds(curl_retry_after(handle)))
    }
    if let refused, !wasAllowed { return .unreached(reason: AddressRule.refusal(of: refused)) }
    return .unreached(reason: String(cString: curl_easy_strerror(code)))
  }

  /// libcurl asks for each address that it is about to connect to, so no name can lead elsewhere.
  private func openSocket(to peer: UnsafeMutablePointer<curl_sockaddr>) -> Int32 {
    guard let start = MemoryLayout.offset(of: \curl_sockaddr.addr) else { return -1 }
    let raw = UnsafeRawPointer(peer) + start
    let bytes: [UInt8]
    switch peer.pointee.family {
    case AF_INET: bytes = withUnsafeBytes(of: raw.load(as: sockaddr_in.self).sin_addr) { Array($0) }
    case AF_INET6:
      bytes = withUnsafeBytes(of: raw.load(as: sockaddr_in6.self).sin6_addr) { Array($0) }
    default: return -1
    }
    let address = IPAddress(bytes: bytes)
    guard rule.allows(address, for: host) else {
      refused = address
      return -1
    }
    wasAllowed = true
    let type = peer.pointee.socktype | Int32(SOCK_CLOEXEC.rawValue)
    return socket(peer.pointee.family, type, peer.pointee.protocol)
  }

  private func discard(count: Int) -> Int {
    replyBytes += count
    return replyBytes <= Self.mostReplyBytes ? count : 0
  }

  private var shouldStop: Bool { lock.withLock { isAbandoned } }

  private static func at(_ context: UnsafeMutableRawPointer?) -> Courier {
    Unmanaged.fromOpaque(context.unsafelyUnwrapped).takeUnretainedValue()
  }
}
