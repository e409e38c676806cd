public import Foundation

/// A server's answer.
public struct HTTPResponse: Hashable, Sendable {
  /// The status code, such as 200.
  public var status: Int
  /// The header fields.
  public var headers: HTTPHeaders
  /// The body, which may be empty.
  public var body: Data

  /// Makes a response.
  public init(status: Int, headers: HTTPHeaders = [:], body: Data = Data()) {
    self.status = status
    self.headers = headers
    self.body = body
  }

  /// Whether the status is from 200 to 299.
  public var isSuccess: Bool { (200..<300).contains(status) }
  /// The type that `Content-Type` names.
  public var mediaType: MediaType? { headers["Content-Type"].map { MediaType($0) } }
  /// The body, read in the `charset` that `Content-Type` names, or else as UTF-8.
  public var text: String { textInOtherCharset ?? String(decoding: body, as: UTF8.self) }

  /// Nil unless the answer names a known charset other than UTF-8.
  var textInOtherCharset: String? {
    let parameters = (headers["Content-Type"] ?? "").lowercased().split(separator: ";")
      .map { $0.split { " \t=\"".contains($0) } }
    let charset = parameters.first { $0.first == "charset" }?.last
    switch charset?.filter({ $0 != "-" && $0 != "_" }) {
    // As in browsers, Latin-1 means Windows-1252, which has letters in place of its controls.
    case "iso88591", "latin1", "windows1252", "cp1252":
      return String(data: body, encoding: .windowsCP1252)
        ?? String(data: body, encoding: .isoLatin1)
    case let name: return Self.charsets[name ?? ""].flatMap { String(data: body, encoding: $0) }
    }
  }

  private static let charsets: [String: String.Encoding] = [
    "iso88592": .isoLatin2, "windows1250": .windowsCP1250, "windows1251": .windowsCP1251,
    "windows1253": .windowsCP1253, "windows1254": .windowsCP1254, "shiftjis": .shiftJIS,
    "eucjp": .japaneseEUC, "utf16": .utf16, "utf16le": .utf16LittleEndian,
    "utf16be": .utf16BigEndian,
  ]
}
