import BeaconContract
import CExpat

/// XML, parsed by expat and handed out a piece at a time. Names come without their prefixes.
///
/// expat reads nothing by itself, so no outside entity or address is ever fetched.
final class XMLReader {
  struct Element {
    let name: String
    let line: Int
    fileprivate let depth: Int
    fileprivate let attributes: [(name: String, value: String)]

    subscript(name: String) -> String? { attributes.first { $0.name == name }?.value }
  }

  enum Event {
    case start(Element)
    case text(String)
    case end
  }

  private let bytes: ByteStream
  private let firstLine: Int
  private let parser: XML_Parser?
  private var parsed: (events: [Event], depth: Int) = ([], 0)
  private var position = 0
  /// How many elements are open, as of the last event handed out.
  private var depth = 0
  private var bytesSinceEvent = 0
  private var failure: DamagedFile?
  private var hasEnded = false

  /// `encoding` overrides what the document declares.
  init(_ bytes: ByteStream, line: Int = 1, encoding: String? = nil) {
    (self.bytes, firstLine) = (bytes, line)
    parser = encoding.map { XML_ParserCreate($0) } ?? XML_ParserCreate(nil)
    XML_SetUserData(parser, Unmanaged.passUnretained(self).toOpaque())
    XML_SetStartElementHandler(parser) { XMLReader.owner(of: $0)?.start($1, attributes: $2) }
    XML_SetEndElementHandler(parser) { context, _ in
      XMLReader.owner(of: context)?.parsed.events.append(.end)
      XMLReader.owner(of: context)?.parsed.depth -= 1
    }
    XML_SetCharacterDataHandler(parser) { context, start, count in
      let bytes = UnsafeRawBufferPointer(start: start, count: Int(count))
      XMLReader.owner(of: context)?.parsed.events.append(
        .text(String(decoding: bytes, as: UTF8.self)))
    }
    XML_SetStartDoctypeDeclHandler(parser) { context, _, _, _, hasDeclarations in
      guard hasDeclarations != 0 else { return }
      XMLReader.owner(of: context)?.stop("XML that declares entities of its own is not read")
    }
  }

  deinit { XML_ParserFree(parser) }

  /// The next element at any depth, until `parent` or else the document ends.
  func nextElement(in parent: Element? = nil) throws -> Element? {
    while let event = try next(in: parent) {
      if case .start(let element) = event { return element }
    }
    return nil
  }

  func next(in parent: Element? = nil) throws -> Event? {
    guard depth >= parent?.depth ?? 0 else { return nil }
    while position == parsed.events.count {
      if let failure { throw failure }
      if hasEnded { return nil }
      try parseMore()
    }
    let event = parsed.events[position]
    position += 1
    switch event {
    case .start: depth += 1
    case .end: depth -= 1
    case .text: break
    }
    return depth >= parent?.depth ?? 0 ? event : nil
  }

  func skip(_ element: Element) throws {
    while try next(in: element) != nil {}
  }

  /// The text in an element. `meaning` may read an element inside it, and say what that stands for.
  func text(
    in element: Element, meaning: (Element) throws -> String? = { _ in nil }
  ) throws -> String {
    var text = ""
    while let event = try next(in: element) {
      if case .text(let part) = event { text += part }
      if case .start(let inner) = event { text += try meaning(inner) ?? "" }
      try Self.check(size: text.utf8.count, line: element.line)
    }
    return text
  }

  static func check(size: Int, line: Int?) throws {
    guard size > Cursor.recordLimit else { return }
    throw DamagedFile(
      cause: "a tag, text or row is longer than the limit of \(Cursor.recordLimit) bytes",
      line: line)
  }

  private var line: Int { firstLine - 1 + Int(XML_GetCurrentLineNumber(parser)) }

  private func parseMore() throws {
    parsed.events.removeAll(keepingCapacity: true)
    position = 0
    let chunk = try bytes.next()
    hasEnded = chunk == nil
    let status = (chunk ?? []).withUnsafeBytes {
      let start = $0.baseAddress?.assumingMemoryBound(to: CChar.self)
      return XML_Parse(parser, start, Int32($0.count), hasEnded ? 1 : 0)
    }
    if status != XML_STATUS_OK, failure == nil {
      let finding = String(cString: XML_ErrorString(XML_GetErrorCode(parser)))
      let isCut = hasEnded && parsed.depth > 0
      failure = DamagedFile(
        cause: isCut ? "the XML is cut short" : "not XML: \(finding)", line: line)
    }
    bytesSinceEvent = parsed.events.isEmpty ? bytesSinceEvent + (chunk?.count ?? 0) : 0
    try Self.check(size: bytesSinceEvent, line: line)
  }

  private static func owner(of context: UnsafeMutableRawPointer?) -> XMLReader? {
    context.map { Unmanaged<XMLReader>.fromOpaque($0).takeUnretainedValue() }
  }

  private func start(
    _ name: UnsafePointer<CChar>?, attributes: UnsafeMutablePointer<UnsafePointer<CChar>?>?
  ) {
    guard let name, var next = attributes else { return }
    parsed.depth += 1
    guard parsed.depth <= Limits.nesting else {
      return stop("nested deeper than the limit of \(Limits.nesting)")
    }
    var pairs: [(name: String, value: String)] = []
    while let key = next[0], let value = next[1] {
      pairs.append((Self.local(key), String(cString: value)))
      next += 2
    }
    parsed.events.append(
      .start(Element(name: Self.local(name), line: line, depth: parsed.depth, attributes: pairs)))
  }

  private static func local(_ name: UnsafePointer<CChar>) -> String {
    var end = name
    while end.pointee != 0, end.pointee != UInt8(ascii: ":") { end += 1 }
    return String(cString: end.pointee == 0 ? name : end + 1)
  }

  private func stop(_ cause: String) {
    failure = DamagedFile(cause: cause, line: line)
    XML_StopParser(parser, 0)
  }
}
