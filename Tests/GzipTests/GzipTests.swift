import Gzip
import TestSupport
import Testing

@Suite struct GzipTests {
  /// What `printf hello | gzip -n` writes.
  private let hello: [UInt8] = [
    0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 0xCB, 0x48, 0xCD, 0xC9, 0xC9, 7, 0, 0x86, 0xA6, 0x10, 0x36,
    5, 0, 0, 0,
  ]

  private func inflate(_ bytes: [UInt8], chunkSize: Int = 1 << 20) throws -> [UInt8] {
    let inflater = Inflater()
    var output: [UInt8] = []
    for start in stride(from: 0, to: bytes.count, by: chunkSize) {
      inflater.feed(bytes[start...].prefix(chunkSize))
      while let piece = try inflater.next() { output += piece }
    }
    try inflater.finish()
    return output
  }

  @Test(arguments: [0, 1, 65_535, 65_536, 65_537, 300_000], [UInt8(0), 3, 255])
  func roundTrips(count: Int, largestByte: UInt8) throws {
    var generator = SeededGenerator(seed: 1)
    let bytes = (0..<count).map { _ in UInt8(truncatingIfNeeded: generator.next()) & largestByte }
    let compressed = Gzip.compress(bytes)
    #expect(Gzip.hasSignature(compressed))
    for chunkSize in [97, 1 << 20] {
      #expect(try inflate(compressed, chunkSize: chunkSize) == bytes)
    }
  }

  @Test(arguments: [1, 25, 1_000])
  func joinsMembersAndIgnoresPadding(chunkSize: Int) throws {
    let bytes = hello + Gzip.compress([]) + hello + [0, 0, 0]
    #expect(try inflate(bytes, chunkSize: chunkSize) == Array("hellohello".utf8))
  }

  @Test func noticesEveryTruncation() {
    for count in 0..<hello.count {
      #expect(throws: GzipError.truncated) { try inflate(Array(hello.prefix(count))) }
    }
  }

  @Test func namesDamage() {
    var wrongChecksum = hello
    wrongChecksum[18] ^= 1
    let cases = [
      (wrongChecksum, "incorrect data check"), (Array("plain".utf8), "incorrect header check"),
      (hello + [1, 2, 3], "incorrect header check"),
    ]
    for (bytes, finding) in cases {
      #expect(throws: GzipError.damaged(finding)) { try inflate(bytes) }
    }
  }

  @Test func expandsABombOnlyAsFarAsAsked() throws {
    let inflater = Inflater()
    inflater.feed(Gzip.compress([UInt8](repeating: 0, count: 8 << 20)))
    #expect(try inflater.next()?.count == 65_536)
  }
}
