import CCurl
package import Foundation
package import RestClient

/// The command's transport, which sleeps while it waits for an answer.
///
/// Linux's `URLSession` is libcurl too, but once it has waited for a socket to be writable it never
/// stops watching for that, and so keeps a core busy. This gives whole bodies only, and no progress.
///
/// Sendable because `lock` guards `idle`, and a handle outside it is used by one thread.
package final class CurlTransport: Transport, @unchecked Sendable {
  package static let shared = CurlTransport()

  private let maxResponseBytes: Int
  private let lock = NSLock()
  /// A handle keeps its connection open.
  private var idle: [UnsafeMutableRawPointer] = []

  package init(maxResponseBytes: Int = 256 << 20) {
    self.maxResponseBytes = maxResponseBytes
  }

  deinit {
    for handle in idle { curl_easy_cleanup(handle) }
  }

  package func send(_ request: HTTPRequest, to url: URL) async throws -> HTTPResponse {
    try Task.checkCancellation()
    let transfer = Transfer(limit: maxResponseBytes)
    let (outcomes, outcome) = AsyncThrowingStream.makeStream(of: HTTPResponse.self)
    outcome.onTermination = { _ in transfer.abandon() }
    DispatchQueue.global().async {
      outcome.yield(with: Result { try self.withHandle { try transfer.run(request, url, on: $0) } })
    }
    for try await response in outcomes { return response }
    throw CancellationError()
  }

  private func withHandle<T>(_ body: (UnsafeMutableRawPointer) throws -> T) throws -> T {
    guard let handle = lock.withLock({ idle.popLast() ?? curl_easy_init() }) else {
      throw RequestError("libcurl did not start")
    }
    defer {
      curl_easy_reset(handle)
      lock.withLock { idle.append(handle) }
    }
    return try body(handle)
  }
}

/// One request. Sendable because `lock` guards `isAbandoned`, and only `run` uses the rest.
private final class Transfer: @unchecked Sendable {
  private let limit: Int
  private let lock = NSLock()
  private var isAbandoned = false
  private var response = HTTPResponse(status: 0)

  init(limit: Int) {
    self.limit = limit
  }

  /// libcurl notices within a second.
  func abandon() { lock.withLock { isAbandoned = true } }

  func run(_ request: HTTPRequest, _ url: URL, on handle: UnsafeMutableRawPointer) throws
    -> HTTPResponse
  {
    let headers = Self.headerLines(of: request).reduce(nil) { curl_slist_append($0, $1) }
    let message = UnsafeMutablePointer<CChar>.allocate(capacity: Int(CURL_ERROR_SIZE))
    message[0] = 0
    defer {
      curl_set_pointer(handle, CURLOPT_ERRORBUFFER, nil)
      curl_slist_free_all(headers)
      message.deallocate()
    }
    curl_set_pointer(handle, CURLOPT_ERRORBUFFER, message)
    curl_set_pointer(handle, CURLOPT_HTTPHEADER, headers)
    curl_set_pointer(handle, CURLOPT_URL, url.absoluteString)
    curl_set_pointer(handle, CURLOPT_CUSTOMREQUEST, request.method.rawValue)
    curl_set_pointer(handle, CURLOPT_USERAGENT, ProcessInfo.processInfo.processName)
    curl_set_pointer(handle, CURLOPT_ACCEPT_ENCODING, "")
    curl_set_number(handle, CURLOPT_NOSIGNAL, 1)
    curl_set_number(handle, CURLOPT_NOBODY, request.method == .head ? 1 : 0)
    // When a reused connection dies, libcurl sends the request again without asking.
    curl_set_number(handle, CURLOPT_FRESH_CONNECT, request.isSafeToRepeat ? 0 : 1)
    curl_set_number(handle, CURLOPT_FORBID_REUSE, request.isSafeToRepeat ? 0 : 1)
    curl_set_callbacks(
      handle, Unmanaged.passUnretained(self).toOpaque(),
      { Transfer.at($3).add(headerLine: UnsafeRawBufferPointer(start: $0, count: $2)) },
      { Transfer.at($3).add(body: UnsafeRawBufferPointer(start: $0, count: $2)) },
      { context, _, _, _, _ in Transfer.at(context).shouldStop ? 1 : 0 })

    let file = try request.bodyFile.map { try Data(contentsOf: $0, options: .mappedIfSafe) }
    let code = (file ?? request.body ?? Data()).withUnsafeBytes { body in
      if request.method != .get, request.method != .head {
        curl_set_number(handle, CURLOPT_POSTFIELDSIZE, body.count)
        // With no bytes to point to, libcurl would read the body from standard input.
        curl_set_pointer(handle, CURLOPT_POSTFIELDS, body.baseAddress ?? UnsafeRawPointer(message))
      }
      return curl_easy_perform(handle)
    }
    guard response.body.count <= limit else {
      throw ClientError(
        .invalidResponse, "the response is larger than \(limit) bytes", request: request, url: url)
    }
    guard code == CURLE_OK else {
      let detail = String(cString: message)
      throw RequestError(detail.isEmpty ? String(cString: curl_easy_strerror(code)) : detail)
    }
    response.status = curl_status(handle)
    return response
  }

  /// To libcurl, `Name;` is an empty field, and `Name:` takes away one of its own.
  private static func headerLines(of request: HTTPRequest) -> [String] {
    request.headers.fields.map { $0.value.isEmpty ? "\($0.name);" : "\($0.name): \($0.value)" }
      + (request.headers["Content-Type"] == nil ? ["Content-Type:"] : [])
  }

  private static func at(_ context: UnsafeMutableRawPointer?) -> Transfer {
    Unmanaged.fromOpaque(context.unsafelyUnwrapped).takeUnretainedValue()
  }

  private var shouldStop: Bool { lock.withLock { isAbandoned } }

  private func add(headerLine bytes: UnsafeRawBufferPointer) -> Int {
    let line = String(decoding: bytes, as: UTF8.self)
    if line.hasPrefix("HTTP/") {
      // What came before was a proxy's answer, or an interim one.
      response.headers = [:]
    } else if let colon = line.firstIndex(of: ":") {
      let value = line[colon...].dropFirst().trimmingCharacters(in: .whitespacesAndNewlines)
      response.headers.append(String(line[..<colon]), value)
    }
    return response.headers.fields.count <= 1000 ? bytes.count : 0
  }

  private func add(body bytes: UnsafeRawBufferPointer) -> Int {
    response.body.append(contentsOf: bytes)
    return response.body.count <= limit ? bytes.count : 0
  }
}
