public import Foundation

/// A `multipart/form-data` body. Its files are read only when it is sent, a piece at a time.
public struct Multipart: Sendable, ExpressibleByArrayLiteral {
  /// One named value or file.
  public struct Part: Sendable {
    fileprivate let header: String
    fileprivate var data = Data()
    fileprivate var file: URL?

    /// A text value.
    public static func field(_ name: String, _ value: String) -> Part {
      Part(header: header(name), data: Data(value.utf8))
    }

    /// Bytes in memory, sent as a file. The file name is `name` unless you give another.
    public static func data(
      _ name: String, _ data: Data, filename: String? = nil,
      type: String = "application/octet-stream"
    ) -> Part {
      Part(header: header(name, file: (filename ?? name, type)), data: data)
    }

    /// A file on disk, under its own name unless you give another.
    public static func file(
      _ name: String, _ file: URL, filename: String? = nil,
      type: String = "application/octet-stream"
    ) -> Part {
      Part(header: header(name, file: (filename ?? file.lastPathComponent, type)), file: file)
    }

    private static func header(_ name: String, file: (name: String, type: String)? = nil) -> String
    {
      let disposition = "Content-Disposition: form-data; name=\"\(escape(name))\""
      guard let file else { return disposition }
      return "\(disposition); filename=\"\(escape(file.name))\"\r\n"
        + "Content-Type: \(escape(file.type, quoted: false))"
    }

    /// Escapes as browsers do, and the backslash too, which some servers take for an escape.
    private static func escape(_ text: String, quoted: Bool = true) -> String {
      text.unicodeScalars.map {
        $0.value < 0x20 || (quoted && ($0 == "\"" || $0 == "\\"))
          ? PercentEncoding.encode(String($0)) : String($0)
      }.joined()
    }
  }

  /// The parts, in order.
  public var parts: [Part]
  private let boundary = UUID().uuidString

  /// Makes a body from its parts.
  public init(_ parts: [Part]) {
    self.parts = parts
  }

  /// Makes a body from its parts.
  public init(arrayLiteral parts: Part...) {
    self.parts = parts
  }

  /// The value for the `Content-Type` header, with the boundary.
  public var contentType: String { "multipart/form-data; boundary=\(boundary)" }

  /// The size of the body in bytes. Throws if a file cannot be read.
  public var contentLength: Int {
    get throws {
      try parts.reduce(closing.count) { total, part in
        let fileSize = try part.file.map { Int(try FileHandle.reading($0).seekToEnd()) }
        return total + opening(of: part).count + part.data.count + (fileSize ?? 0) + 2
      }
    }
  }

  /// Hands the body to `consume` in order. No piece of a file is larger than 256 KiB.
  package func write(to consume: (Data) throws -> Void) throws {
    for part in parts {
      try consume(opening(of: part) + part.data)
      if let file = try part.file.map(FileHandle.reading) {
        while let piece = try file.read(upToCount: 1 << 18), !piece.isEmpty { try consume(piece) }
      }
      try consume(Data("\r\n".utf8))
    }
    try consume(closing)
  }

  private var closing: Data { Data("--\(boundary)--\r\n".utf8) }

  private func opening(of part: Part) -> Data {
    Data("--\(boundary)\r\n\(part.header)\r\n\r\n".utf8)
  }
}
