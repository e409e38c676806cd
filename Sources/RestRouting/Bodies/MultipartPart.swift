import Foundation

/// One part of a `multipart/form-data` body that has been received.
package struct MultipartPart: Hashable, Sendable {
  private static let maxParts = 1000
  private static let maxHeaderBytes = 8192
  private static let lineBreak = Array("\r\n".utf8)

  package let name: String
  package let filename: String?
  package let contentType: String?
  package let bytes: [UInt8]

  /// Splits a body into its parts. What it throws names the fault and is fit to show the sender.
  package static func parse(body: [UInt8], contentType: String) throws -> [MultipartPart] {
    guard MediaType(contentType) == "multipart/form-data" else {
      throw RequestError("the body must be multipart/form-data")
    }
    guard let boundary = parameters(of: contentType)["boundary"]?.utf8,
      (1...70).contains(boundary.count), boundary.allSatisfy({ $0 >= 0x20 })
    else { throw RequestError("Content-Type needs a boundary of 1 to 70 characters") }
    let delimiter = Array("\r\n--".utf8) + boundary
    // The first delimiter needs no line break before it.
    var rest =
      body.starts(with: delimiter[2...])
      ? body.dropFirst(delimiter.count - 2) : split(body[...], at: delimiter)?.after
    var parts: [MultipartPart] = []
    while let remainder = rest {
      if remainder.starts(with: "--".utf8) { return parts }
      guard parts.count < maxParts else {
        throw RequestError("a multipart body may have at most \(maxParts) parts")
      }
      guard let (part, after) = split(remainder, at: delimiter) else { break }
      parts.append(try MultipartPart(part.drop { $0 == 0x20 || $0 == 0x09 }))
      rest = after
    }
    throw RequestError("the multipart body ends before its closing boundary")
  }

  private init(_ part: ArraySlice<UInt8>) throws {
    // A part with no content may end straight after its last header line.
    let start = Array(part.prefix(Self.maxHeaderBytes))
    let padding = part.count <= Self.maxHeaderBytes ? Self.lineBreak : []
    guard part.starts(with: Self.lineBreak),
      let header = Self.split((start + padding)[...], at: Self.lineBreak + Self.lineBreak)?.before
    else {
      throw RequestError("a part needs headers of at most \(Self.maxHeaderBytes) bytes")
    }
    var headers: HTTPHeaders = [:]
    for line in String(decoding: header, as: UTF8.self).split(separator: "\r\n" as Character) {
      let name = line.prefix { $0 != ":" }
      headers.append(
        String(name), line.dropFirst(name.count + 1).trimmingCharacters(in: .whitespaces))
    }
    let disposition = Self.parameters(of: headers["Content-Disposition"] ?? "")
    guard let name = disposition["name"] else {
      throw RequestError("a part has no name in its Content-Disposition")
    }
    self.name = name
    filename = disposition["filename"]
    contentType = headers["Content-Type"]
    bytes = Array(part.dropFirst(header.count + 4))
  }

  /// Takes linear time, because no separator repeats its first byte more than once.
  private static func split(
    _ bytes: ArraySlice<UInt8>, at separator: [UInt8]
  ) -> (before: ArraySlice<UInt8>, after: ArraySlice<UInt8>)? {
    var rest = bytes
    while let start = rest.firstIndex(of: separator[0]) {
      if bytes[start...].starts(with: separator) {
        return (bytes[..<start], bytes[(start + separator.count)...])
      }
      rest = bytes[(start + 1)...]
    }
    return nil
  }

  /// The `name=value` and `name="value"` pairs that follow a header's first semicolon.
  private static func parameters(of header: String) -> [String: String] {
    var pairs = [""]
    var (isQuoted, isEscaped) = (false, false)
    for scalar in header.unicodeScalars {
      switch scalar {
      case _ where isEscaped:
        pairs[pairs.count - 1].unicodeScalars.append(scalar)
        isEscaped = false
      case "\\" where isQuoted: isEscaped = true
      case "\"": isQuoted.toggle()
      case ";" where !isQuoted: pairs.append("")
      case " " where !isQuoted, "\t" where !isQuoted: break
      default: pairs[pairs.count - 1].unicodeScalars.append(scalar)
      }
    }
    return pairs.dropFirst().reduce(into: [:]) { parameters, pair in
      let name = pair.utf8.prefix { $0 != UInt8(ascii: "=") }
      parameters[String(decoding: name, as: UTF8.self).lowercased()] =
        String(decoding: pair.utf8.dropFirst(name.count + 1), as: UTF8.self)
    }
  }
}
