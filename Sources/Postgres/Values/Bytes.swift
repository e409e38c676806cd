/// A `bytea` value. A bare `[UInt8]` would read as an array of numbers.
package struct Bytes: Hashable, Sendable {
  package var bytes: [UInt8]

  package init(_ bytes: [UInt8]) {
    self.bytes = bytes
  }
}
