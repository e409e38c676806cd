/// A ZIP archive. ZIP and gzip wrap the same compressed data, with the same checksum.
package func zipArchive(
  of files: [(name: String, content: [UInt8])], isStored: Bool = false,
  gzip compress: ([UInt8]) -> [UInt8]
) -> [UInt8] {
  func bytes(_ value: Int, _ size: Int) -> [UInt8] {
    (0..<size).map { UInt8(truncatingIfNeeded: value >> (8 * $0)) }
  }
  var (archive, directory) = ([UInt8](), [UInt8]())
  for (name, content) in files {
    let gzip = compress(content)
    let data = isStored ? content : Array(gzip.dropFirst(10).dropLast(8))
    let sizes = [Array(gzip.suffix(8).prefix(4)), bytes(data.count, 4), Array(gzip.suffix(4))]
    let start = [bytes(20, 2), bytes(0x800, 2), bytes(isStored ? 0 : 8, 6)]
    let common = start + sizes + [bytes(name.utf8.count, 4)]
    let entry = [[0x50, 0x4B, 1, 2, 0, 0]] + common + [bytes(0, 10), bytes(archive.count, 4)]
    directory += Array(entry.joined()) + name.utf8
    archive += [0x50, 0x4B, 3, 4] + Array(common.joined())
    archive += Array(name.utf8) + data
  }
  let counts = [bytes(0, 4), bytes(files.count, 2), bytes(files.count, 2)]
  let end = [[0x50, 0x4B, 5, 6]] + counts + [bytes(directory.count, 4), bytes(archive.count, 6)]
  return archive + directory + end.joined()
}
