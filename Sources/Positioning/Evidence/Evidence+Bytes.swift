/// Stored evidence that cannot be read.
package struct DamagedEvidence: Error, Equatable, CustomStringConvertible {
  package let reason: String
  package var description: String { "The stored evidence is damaged: \(reason)." }
}

// The form is a version byte and then little-endian 64-bit words: three for each sample, and a
// checksum.
extension Evidence {
  private static let version: UInt8 = 1

  package var bytes: [UInt8] {
    var words: [UInt64] = []
    words.reserveCapacity(3 * samples.count + 1)
    for sample in samples {
      let (first, second, third) = sample.words
      words.append(first.littleEndian)
      words.append(second.littleEndian)
      words.append(third.littleEndian)
    }
    words.append(Self.checksum(words[...]).littleEndian)
    return words.withUnsafeBytes { [Self.version] + $0 }
  }

  package init(bytes: [UInt8]) throws {
    guard bytes.count % 24 == 9, bytes.count / 24 <= Retention.capacity else {
      throw DamagedEvidence(reason: "it cannot be \(bytes.count) bytes long")
    }
    guard bytes[0] == Self.version else {
      throw DamagedEvidence(reason: "version \(bytes[0]) is unknown")
    }
    var words = [UInt64](repeating: 0, count: bytes.count / 8)
    words.withUnsafeMutableBytes { target in
      bytes.dropFirst().withUnsafeBytes { target.copyMemory(from: $0) }
    }
    guard words.last == Self.checksum(words.dropLast()).littleEndian else {
      throw DamagedEvidence(reason: "the checksum does not match")
    }
    var samples: [Sample] = []
    samples.reserveCapacity(words.count / 3)
    for start in stride(from: 0, to: words.count - 1, by: 3) {
      func word(_ index: Int) -> UInt64 { UInt64(littleEndian: words[start + index]) }
      guard let sample = Sample(words: (word(0), word(1), word(2))) else {
        throw DamagedEvidence(reason: "a reading is out of range")
      }
      samples.append(sample)
    }
    guard let evidence = Evidence(samples: samples) else {
      throw DamagedEvidence(reason: "the readings are out of order")
    }
    self = evidence
  }

  private static func checksum(_ words: ArraySlice<UInt64>) -> UInt64 {
    words.reduce(1) { $0 &* 31 &+ scrambled(UInt64(littleEndian: $1)) }
  }
}
