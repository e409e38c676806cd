/// One bound value: four bytes of length (-1 for NULL), then its binary form.
package struct BoundValue: Sendable {
  let type: PostgresType
  private(set) var bytes: [UInt8] = []
  /// Why the value cannot be sent. Interpolation does not throw, so the query does.
  var refusal: String?

  init(type: PostgresType) {
    self.type = type
  }

  var isNull: Bool { bytes.first == 0xFF }

  mutating func append(_ number: some FixedWidthInteger) {
    withUnsafeBytes(of: number.bigEndian) { bytes.append(contentsOf: $0) }
  }

  mutating func append(field number: some FixedWidthInteger) {
    append(Int32(number.bitWidth / 8))
    append(number)
  }

  mutating func append(field content: UnsafeRawBufferPointer) {
    append(length(content.count))
    bytes.append(contentsOf: content)
  }

  /// Appends a field whose length is known only once it is written.
  mutating func appendField(_ write: (inout BoundValue) -> Void) {
    let start = bytes.count
    append(Int32(0))
    write(&self)
    withUnsafeBytes(of: length(bytes.count - start - 4).bigEndian) {
      bytes.replaceSubrange(start..<start + 4, with: $0)
    }
  }

  private mutating func length(_ count: Int) -> Int32 {
    if count >= 1 << 30 { refusal = "it is larger than PostgreSQL's limit of 1 GiB" }
    return Int32(clamping: count)
  }
}
