import Foundation
import RestRouting
import TestSupport
import Testing

struct MultipartTests {
  func parse(_ text: String, type: String = "multipart/form-data; boundary=B") throws
    -> [MultipartPart]
  {
    try MultipartPart.parse(body: Array(text.replacing("\n", with: "\r\n").utf8), contentType: type)
  }

  func bytes(of body: Multipart) throws -> [UInt8] {
    var bytes: [UInt8] = []
    try body.write { bytes += $0 }
    return bytes
  }

  @Test func whatIsWrittenIsReadBack() throws {
    let folder = try TemporaryDirectory()
    var random = SeededGenerator(seed: 1)
    let photo = (0..<300_000).map { _ in [13, 10, 45, 0][Int(random.next() % 4)] as UInt8 }
    try Data(photo).write(to: folder["a b.jpg"])
    let body: Multipart = [
      .field("név", ""), .file("photo", folder["a b.jpg"], type: "image/jpeg"),
      .data("raw", Data([13, 10])),
    ]
    let sent = try bytes(of: body)
    let parts = try MultipartPart.parse(body: sent, contentType: body.contentType)
    #expect(try body.contentLength == sent.count)
    #expect(parts.map(\.name) == ["név", "photo", "raw"])
    #expect(parts.map(\.filename) == [nil, "a b.jpg", "raw"])
    #expect(parts.map(\.contentType) == [nil, "image/jpeg", "application/octet-stream"])
    #expect(parts.map(\.bytes) == [[], photo, [13, 10]])
  }

  @Test func namesCannotAddHeaders() throws {
    let body: Multipart = [.data("a\"\r\nX: 1", Data(), filename: "b\\", type: "c\r\nY: 2")]
    let part = try MultipartPart.parse(body: bytes(of: body), contentType: body.contentType)[0]
    #expect(part.name == "a%22%0D%0AX: 1" && part.filename == "b%5C")
    #expect(part.contentType == "c%0D%0AY: 2")
  }

  @Test func otherSendersSpellingsAreRead() throws {
    let parts = try parse(
      #"""
      preamble
      --a b\#(" \t")
      content-disposition:form-data; filename="x; name=\"y\""; NAME=photo

      --a
      --a b
      Content-Disposition: form-data; name="empty"

      --a b--
      epilogue
      """#, type: #"Multipart/Form-Data; charset=utf-8; Boundary="a b""#)
    #expect(parts.map(\.name) == ["photo", "empty"] && parts[0].filename == #"x; name="y""#)
    #expect(parts.map(\.bytes) == [Array("--a".utf8), []])
  }

  @Test func faultsAreNamed() {
    let part = "--B\nContent-Disposition: form-data; name=a\n\n1\n"
    let type = "multipart/form-data; boundary=B"
    let cases = [
      (part + "--B--", "application/json", "must be multipart"),
      (part + "--B--", "multipart/form-data", "needs a boundary"),
      (part, type, "ends before"), ("", type, "ends before"), (part + "--B", type, "ends before"),
      ("--B\n\n1\n--B--", type, "no name"), ("--B\n--B--", type, "needs headers"),
      ("--B\n" + String(repeating: "x", count: 9000) + "\n\n\n--B--", type, "at most 8192"),
      (String(repeating: part, count: 1001) + "--B--", type, "at most 1000 parts"),
    ]
    for (body, type, message) in cases {
      let error = #expect(throws: RequestError.self) { try parse(body, type: type) }
      #expect(error?.description.contains(message) == true, "\(message)")
    }
  }
}
