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
