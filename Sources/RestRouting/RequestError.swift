/// Why a request or its body could not be made or read.
package struct RequestError: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) {
    self.description = description
  }
}
