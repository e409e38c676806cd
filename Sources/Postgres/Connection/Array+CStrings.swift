import Foundation

extension [String] {
  /// Lends the strings as a C array that ends with a null pointer.
  package func withCStrings<Value>(_ body: ([UnsafeMutablePointer<CChar>?]) -> Value) -> Value {
    let pointers = map { strdup($0) }
    defer { for pointer in pointers { free(pointer) } }
    return body(pointers + [nil])
  }
}
