import BeaconContract
import CArchive
import Foundation

/// A ZIP file, read by libarchive.
final class ZipArchive {
  static let signature: [UInt8] = [0x50, 0x4B, 3, 4]

  /// Without folders, and without what macOS adds.
  private(set) var names: [String] = []
  private let input: Input
  private let onProgress: (Double) throws -> Void
  private let limit: Int
  private var spent = 0

  init(_ input: Input, onProgress: @escaping (Double) throws -> Void) throws {
    self.input = input
    self.onProgress = onProgress
    // Sheets shrink up to about 100 times, and bombs 1,000 times.
    limit = max(32 << 20, input.range.count * 400)
    let reader = try Reader(input)
    while let name = try nextName(reader) {
      if !name.hasSuffix("/"), !name.hasPrefix("__MACOSX") { names.append(name) }
    }
  }

  /// Counts bytes that the archive unpacks to, by compression or by a workbook's own repetition.
  func spend(_ bytes: Int) throws {
    guard bytes <= limit - spent else {
      throw FileError(
        "this file unpacks to over \(limit >> 20) MiB, far more than its size explains; "
          + "if it is sound, import its content as CSV")
    }
    spent += bytes
    try input.checkpoint(bytes)
  }

  /// The one table, such as `beacons.csv` in NeoStumbler's export.
  func table() throws -> ByteStream {
    let named = names.first { $0.split(separator: "/").last == "beacons.csv" }
    guard let name = named ?? (names.count == 1 ? names.first : nil) else {
      throw FileError(
        "this ZIP archive holds \(names.count) files and no beacons.csv; unzip it and import one")
    }
    return try content(of: name, showsProgress: true)
  }

  /// A checksum is known only at the end, so the content is read through before any is given out.
  func content(of name: String, showsProgress: Bool = false) throws -> ByteStream {
    var (size, given) = (0, 0)
    let check = try reader(at: name)
    while let chunk = try check.nextChunk() {
      size += chunk.count
      try spend(chunk.count)
    }
    let reader = try reader(at: name)
    return ByteStream {
      guard let chunk = try reader.nextChunk() else { return nil }
      given += chunk.count
      try self.input.checkpoint(0)
      if showsProgress { try self.onProgress(Double(given) / Double(max(size, given))) }
      return chunk
    }
  }

  private func reader(at name: String) throws -> Reader {
    let reader = try Reader(input)
    while let next = try nextName(reader) {
      if next.lowercased() == name.lowercased() { return reader }
    }
    throw FileError("this workbook is damaged: it lacks \(name.quoted)")
  }

  private func nextName(_ reader: Reader) throws -> String? {
    try spend(Reader.blockSize)
    return try reader.nextName()
  }
}

/// One pass through an archive. It keeps its own place in the file, so that passes can overlap.
private final class Reader {
  static let blockSize = 1 << 12

  private let archive = archive_read_new()
  private let input: Input
  private let block = UnsafeMutableRawPointer.allocate(byteCount: blockSize, alignment: 1)
  private var offset: Int64 = 0

  init(_ input: Input) throws {
    self.input = input
    archive_read_support_format_zip_seekable(archive)
    archive_read_set_callback_data(archive, Unmanaged.passUnretained(self).toOpaque())
    archive_read_set_read_callback(archive) { _, context, bytes in
      guard let reader = Reader.owner(of: context) else { return -1 }
      let count = pread(
        reader.input.descriptor, reader.block, Reader.blockSize, off_t(reader.offset))
      reader.offset += Int64(max(count, 0))
      bytes?.pointee = UnsafeRawPointer(reader.block)
      return count
    }
    archive_read_set_seek_callback(archive) { _, context, distance, whence in
      guard let reader = Reader.owner(of: context) else { return -1 }
      let end = Int64(reader.input.range.upperBound)
      let start = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? reader.offset : end
      reader.offset = min(max(start &+ distance, 0), end)
      return reader.offset
    }
    guard archive_read_open1(archive) == ARCHIVE_OK else {
      throw FileError("this workbook or ZIP archive is cut short or damaged")
    }
  }

  deinit {
    archive_read_free(archive)
    block.deallocate()
  }

  private static func owner(of context: UnsafeMutableRawPointer?) -> Reader? {
    context.map { Unmanaged<Reader>.fromOpaque($0).takeUnretainedValue() }
  }

  func nextName() throws(FileError) -> String? {
    var entry: OpaquePointer?
    let status = archive_next_entry(archive, &entry)
    if status == ARCHIVE_EOF { return nil }
    guard status == ARCHIVE_OK || status == ARCHIVE_WARN else { throw failure }
    return archive_entry_pathname(entry).map { String(cString: $0) } ?? ""
  }

  func nextChunk() throws(FileError) -> [UInt8]? {
    var chunk = [UInt8](repeating: 0, count: ByteStream.chunkSize)
    let count = archive_read_data(archive, &chunk, ByteStream.chunkSize)
    guard count >= 0 else { throw failure }
    chunk.removeLast(chunk.count - count)
    return count == 0 ? nil : chunk
  }

  private var failure: FileError {
    let finding = archive_error_string(archive).map { String(cString: $0).trimmed } ?? "damaged"
    let cause = finding.contains("CRC") ? "is damaged: it fails its checksum" : "cannot be read"
    return FileError("this workbook or ZIP archive \(cause) (\(finding))")
  }
}
