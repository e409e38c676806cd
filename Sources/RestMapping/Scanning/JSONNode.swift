package import Foundation

/// One value in checked JSON text, read on demand. It keeps the whole text alive.
package struct JSONNode: Sendable {
  package enum Kind: Sendable {
    case null, bool, number, string, array, object
  }

  let document: JSONDocument
  let index: Int

  package var kind: Kind {
    switch Unicode.Scalar(document.firstByte(index)) {
    case "\"": .string
    case "{": .object
    case "[": .array
    case "n": .null
    case "t", "f": .bool
    default: .number
    }
  }

  /// An object's member. Of several with one name, the last wins.
  package subscript(key: String) -> JSONNode? {
    guard kind == .object else { return nil }
    var key = key
    return key.withUTF8 { document.member($0, of: index, from: index + 1) }.map(node)
  }

  /// Passes on the members that have one of the names, with its place among them, in one pass.
  package func forEachMember(named names: MemberNames, _ body: (Int, JSONNode) -> Void) {
    guard kind == .object else { return }
    var key = index + 1
    for _ in 0..<count {
      if let place = document.withUTF8(key, names.place(of:)) { body(place, node(key + 1)) }
      key = document.next(after: key + 1)
    }
  }

  /// The number of elements or members; zero for a scalar.
  package var count: Int { document.count(index) }

  /// An array's elements; none for any other value.
  package var elements: Children {
    Children(next: node(index + 1), remaining: kind == .array ? count : 0, keyWidth: 0)
  }

  /// An object's members in order, duplicates included; none for any other value.
  package var members: some Sequence<(key: String, value: JSONNode)> {
    Children(next: node(index + 2), remaining: kind == .object ? count : 0, keyWidth: 1)
      .lazy.map { (key: $0.document.characters($0.index - 1), value: $0) }
  }

  package var string: String? { document.string(index) }
  package var bool: Bool? { kind == .bool ? document.firstByte(index) == "t" : nil }
  /// Nil also for a number too large to be finite.
  package var double: Double? { number?.double }
  /// Any whole number that fits, such as `1.0` or `1e2`.
  package var int: Int? { integer() }
  /// The length of the value's source.
  package var byteCount: Int { source.count }

  package var value: JSONValue {
    switch kind {
    case .null: .null
    case .bool: .bool(bool == true)
    case .number: .number(JSONNumber(valid: String(decoding: source, as: UTF8.self)))
    case .string: .string(document.characters(index))
    case .array: .array(elements.map(\.value))
    case .object: .object(JSONObject(members.lazy.map { ($0.key, $0.value.value) }))
    }
  }

  /// Appends the value's source, less the white space between its tokens.
  package func appendCompact(to output: inout [UInt8]) {
    let source = source
    var (start, position, isInString) = (0, 0, false)
    while position < source.count {
      let byte = source[position]
      if byte == "\"" {
        isInString.toggle()
      } else if byte == "\\" {
        position += 1
      } else if !isInString, byte.isJSONSpace {
        output += UnsafeBufferPointer(rebasing: source[start..<position])
        start = position + 1
      }
      position += 1
    }
    output += UnsafeBufferPointer(rebasing: source[start...])
  }

  // These point into the document, and would dangle if they outlived a temporary node.
  private var source: UnsafeBufferPointer<UInt8> { document.text(index) }
  private var number: NumberText? { document.number(index) }

  /// A copy of the value's source.
  var bytes: [UInt8] { Array(source) }
  /// A number's source.
  var numberText: String? { number?.string }
  func integer<T: FixedWidthInteger>() -> T? { number?.integer() }
  /// The key that the value is filed under, if its parent is an object.
  var key: JSONNode? { document.key(of: index).map(node) }
  var path: [PathKey] { document.path(to: index) }

  /// The value as an error message quotes it.
  var summary: String {
    switch kind {
    case .array: "an array"
    case .object: "an object"
    default: String(decoding: source.prefix(400), as: UTF8.self).printable(limit: 60)
    }
  }

  func node(_ index: Int) -> JSONNode { JSONNode(document: document, index: index) }

  package struct Children: Sequence, IteratorProtocol, Sendable {
    private var upcoming: JSONNode
    private var remaining: Int
    private let keyWidth: Int

    fileprivate init(next: JSONNode, remaining: Int, keyWidth: Int) {
      (upcoming, self.remaining, self.keyWidth) = (next, remaining, keyWidth)
    }

    package var underestimatedCount: Int { remaining }

    package mutating func next() -> JSONNode? {
      guard remaining > 0 else { return nil }
      remaining -= 1
      defer { upcoming = upcoming.node(upcoming.document.next(after: upcoming.index) + keyWidth) }
      return upcoming
    }
  }
}

extension JSONNode {
  /// Checks the syntax, encoding and depth of a whole text. A byte order mark is skipped.
  package init(parsing text: some ContiguousBytes, maxDepth: Int = 64) throws(MappingError) {
    try self.init(parsing: text, maxDepth: maxDepth, origin: [])
  }

  init(parsing text: some ContiguousBytes, maxDepth: Int, origin: [PathKey]) throws(MappingError) {
    let result = text.withUnsafeBytes { text in
      Result { () throws(MappingError) in
        try JSONDocument(text, maxDepth: maxDepth, origin: origin)
      }
    }
    self.init(document: try result.get(), index: 0)
  }
}

/// Names to look for among the members of many objects.
package struct MemberNames: Sendable {
  private let bytes: [UInt8]
  private let ranges: [Range<Int>]

  package init(_ names: [String]) {
    var bytes: [UInt8] = []
    ranges = names.map { name in
      bytes += name.utf8
      return bytes.count - name.utf8.count..<bytes.count
    }
    self.bytes = bytes
  }

  fileprivate func place(of name: UnsafeBufferPointer<UInt8>) -> Int? {
    ranges.firstIndex { range in
      range.count == name.count
        && name.indices.allSatisfy { name[$0] == bytes[range.lowerBound + $0] }
    }
  }
}
