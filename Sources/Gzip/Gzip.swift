import CZlib

/// Whole-buffer gzip. ``Inflater`` reads it back.
package enum Gzip {
  /// Whether these bytes open as gzip does.
  package static func hasSignature(_ bytes: some Sequence<UInt8>) -> Bool {
    bytes.starts(with: [0x1F, 0x8B])
  }

  /// The bytes as one gzip member.
  package static func compress(_ bytes: [UInt8]) -> [UInt8] {
    var stream = z_stream()
    return withUnsafeMutablePointer(to: &stream) { stream in
      guard gzip_deflate_init(stream) == Z_OK else { fatalError("zlib is out of memory") }
      defer { deflateEnd(stream) }
      var compressed: [UInt8] = []
      var rest = bytes[...]
      var status = Z_OK
      while status != Z_STREAM_END {
        let flush = rest.count <= pieceSize ? Z_FINISH : Z_NO_FLUSH
        let step = stream.step(over: rest.prefix(pieceSize)) { deflate($0, flush) }
        compressed += step.output
        rest = rest.dropFirst(step.consumed)
        status = step.status
      }
      return compressed
    }
  }

  /// The most that one call into zlib reads or writes.
  static let pieceSize = 64 * 1024
}

extension UnsafeMutablePointer<z_stream> {
  /// Runs `deflate` or `inflate` once, so that zlib holds no pointer that outlives the call.
  func step(
    over input: ArraySlice<UInt8>, _ operation: (Self) -> Int32
  ) -> (status: Int32, consumed: Int, output: [UInt8]) {
    var status = Z_OK
    let output = [UInt8](unsafeUninitializedCapacity: Gzip.pieceSize) { output, count in
      input.withUnsafeBufferPointer { input in
        pointee.next_in = UnsafeMutablePointer<UInt8>(mutating: input.baseAddress)
        pointee.avail_in = UInt32(input.count)
        pointee.next_out = output.baseAddress
        pointee.avail_out = UInt32(Gzip.pieceSize)
        status = operation(self)
      }
      count = Gzip.pieceSize - Int(pointee.avail_out)
    }
    return (status, input.count - Int(pointee.avail_in), output)
  }
}
