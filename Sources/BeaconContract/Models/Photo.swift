/// An installation photo.
public struct Photo: Hashable, Sendable {
  /// `image/jpeg` or `image/png`.
  public let mediaType: String
  /// The file's content.
  public let bytes: [UInt8]

  /// The multipart field that carries a photo.
  package static let field = "photo"

  /// Tells the type from the content, and refuses all but JPEG and PNG.
  public init(bytes: [UInt8]) throws(InvalidValue) {
    if bytes.starts(with: [0xFF, 0xD8, 0xFF]) {
      mediaType = "image/jpeg"
    } else if bytes.starts(with: [0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A]) {
      mediaType = "image/png"
    } else {
      throw InvalidValue("the photo is neither a JPEG nor a PNG")
    }
    self.bytes = bytes
  }
}
