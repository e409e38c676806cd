import CMicroHTTPD
import RestRouting

extension Response {
  /// The response without what HTTP cannot express.
  var normalized: Response {
    guard (200...599).contains(status) else { return Response(status: 500) }
    return status == 204 || status == 304 ? Response(status: status, headers: headers) : self
  }

  /// Hands the response to libmicrohttpd, which borrows the body and the exchange: the caller must
  /// keep both alive until the request is complete.
  func queue(on connection: OpaquePointer, isHead: Bool, streamingFrom exchange: Exchange) -> Bool {
    guard let response = makeHandle(isHead: isHead, exchange: exchange) else { return false }
    defer { MHD_destroy_response(response) }
    for field in headers.fields where Self.isSendable(name: field.name) {
      // Passed as they are, short strings would each be copied to the heap.
      field.name.withCString { name in
        _ = Self.onOneLine(field.value).withCString { MHD_add_response_header(response, name, $0) }
      }
    }
    return MHD_queue_response(connection, UInt32(status), response) == .YES
  }

  private func makeHandle(isHead: Bool, exchange: Exchange) -> OpaquePointer? {
    switch body {
    case .empty:
      return MHD_create_response_from_buffer(0, nil, .RESPMEM_PERSISTENT)
    case .bytes(let bytes):
      // An array's storage stays where it is for as long as the array lives unchanged.
      return bytes.withUnsafeBytes {
        let start = UnsafeMutableRawPointer(mutating: $0.baseAddress)
        return MHD_create_response_from_buffer($0.count, start, .RESPMEM_PERSISTENT)
      }
    case .stream:
      let context = Unmanaged.passUnretained(exchange).toOpaque()
      let response = MHD_create_response_from_callback(.max, 16_384, readStream, context, nil)
      // libmicrohttpd 0.9.75 would send the last chunk even after HEAD, spoiling the next reply.
      if isHead, let response { mhd_forbid_chunks(response) }
      return response
    }
  }

  private static func isSendable(name: String) -> Bool {
    !name.hasByte { !(0x21...0x7E).contains($0) || $0 == UInt8(ascii: ":") }
  }

  private static func onOneLine(_ value: String) -> String {
    func isControl(_ byte: UInt8) -> Bool { byte < 0x20 || byte == 0x7F }
    guard value.hasByte(where: isControl) else { return value }
    return String(decoding: value.utf8.map { isControl($0) ? 0x20 : $0 }, as: UTF8.self)
  }
}

extension String {
  /// Unlike `utf8.contains`, it does not find out again for each byte how the string is stored.
  fileprivate func hasByte(where test: (UInt8) -> Bool) -> Bool {
    var text = self
    return text.withUTF8 { $0.contains(where: test) }
  }
}

private func readStream(
  context: UnsafeMutableRawPointer?, _: UInt64, buffer: UnsafeMutablePointer<CChar>?, capacity: Int
) -> Int {
  // MHD_CONTENT_READER_END_OF_STREAM and MHD_CONTENT_READER_END_WITH_ERROR.
  let (end, error) = (-1, -2)
  let buffer = UnsafeMutableRawBufferPointer(start: buffer, count: capacity)
  return switch context?.borrowed(as: Exchange.self).readStream(into: buffer) {
  case .copied(let count): count
  case .nothingYet: 0
  case .finished: end
  case .broken, nil: error
  }
}
