import CZlib

/// Decompresses gzip a piece at a time, so that the caller can stop at its own limit.
///
/// ```swift
/// for chunk in chunks {
///   inflater.feed(chunk)
///   while let piece = try inflater.next() { use(piece) }
/// }
/// try inflater.finish()
/// ```
///
/// Like `gunzip`, it joins concatenated members and ignores zeros after a member.
package final class Inflater {
  // zlib keeps the stream's address, so the stream must never move.
  private let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
  private var input: ArraySlice<UInt8> = []
  private var isBetweenMembers = false

  package init() {
    stream.initialize(to: z_stream())
    guard gzip_inflate_init(stream) == Z_OK else { fatalError("zlib is out of memory") }
  }

  deinit {
    inflateEnd(stream)
    stream.deallocate()
  }

  /// Adds compressed bytes, which may be cut anywhere.
  package func feed(_ chunk: some Sequence<UInt8>) {
    input = input.isEmpty ? Array(chunk)[...] : (Array(input) + chunk)[...]
  }

  /// The next 1 to 65,536 bytes of output, or nil until more is fed.
  package func next() throws(GzipError) -> [UInt8]? {
    while true {
      if isBetweenMembers {
        input = input.drop { $0 == 0 }
        if input.isEmpty { return nil }
        inflateReset(stream)
        isBetweenMembers = false
      }
      let step = stream.step(over: input.prefix(Gzip.pieceSize)) { inflate($0, Z_NO_FLUSH) }
      input = input.dropFirst(step.consumed)
      guard [Z_OK, Z_STREAM_END, Z_BUF_ERROR].contains(step.status) else {
        throw .damaged(stream.pointee.msg.map { String(cString: $0) } ?? "error \(step.status)")
      }
      isBetweenMembers = step.status == Z_STREAM_END
      if !step.output.isEmpty { return step.output }
      if input.isEmpty { return nil }
    }
  }

  /// Checks that the data was whole. Call it once everything is fed and ``next()`` gives nil.
  package func finish() throws(GzipError) {
    guard isBetweenMembers else { throw .truncated }
  }
}

/// Why bytes could not be read as gzip.
package enum GzipError: Error, Hashable, CustomStringConvertible {
  /// The bytes are not gzip or fail its checks; the text is zlib's finding.
  case damaged(String)
  /// The bytes stop before the end of the compressed data.
  case truncated

  package var description: String {
    switch self {
    case .damaged(let finding): "the gzip data is damaged (\(finding))"
    case .truncated: "the gzip data is cut short"
    }
  }
}
