import Foundation

/// Valid JSON text and its tokens. A value is named by the index of its first token.
///
/// Sendable because the two buffers never change after `init`, and `lock` guards `childLists`.
final class JSONDocument: @unchecked Sendable {
  private let bytes: UnsafeMutablePointer<UInt8>
  private let tokens: UnsafeMutablePointer<JSONToken>
  private let lock = NSLock()
  private var childLists: [Int: [UInt32]] = [:]
  /// Where this text came from, if it was cut or computed from another document.
  private let origin: [PathKey]

  init(_ text: UnsafeRawBufferPointer, maxDepth: Int, origin: [PathKey]) throws(MappingError) {
    guard text.count < JSONToken.escapeFlag else {
      throw MappingError(.syntax, "JSON of 1 GiB or more cannot be read")
    }
    let bytes = UnsafeMutablePointer<UInt8>.allocate(capacity: text.count + JSONScanner.padding)
    UnsafeMutableRawBufferPointer(start: bytes, count: text.count).copyMemory(from: text)
    (bytes + text.count).initialize(repeating: 0, count: JSONScanner.padding)
    var scanner = JSONScanner(bytes: bytes, length: text.count)
    do {
      try scanner.scan(maxDepth: maxDepth)
    } catch {
      bytes.deallocate()
      free(scanner.tokens)
      throw error
    }
    self.bytes = bytes
    self.tokens = scanner.tokens
    self.origin = origin
  }

  deinit {
    bytes.deallocate()
    free(tokens)
  }

  @inline(__always)
  func firstByte(_ index: Int) -> UInt8 { bytes[Int(tokens[index].start)] }

  @inline(__always)
  func isContainer(_ index: Int) -> Bool { tokens[index].link >= JSONToken.containerFlag }

  /// Whether an object has few enough members to search once for each.
  @inline(__always)
  func isSmall(_ index: Int) -> Bool { count(index) <= 128 }

  /// The token after a value and all that it contains.
  @inline(__always)
  func next(after index: Int) -> Int { isContainer(index) ? tokens[index].target : index &+ 1 }

  @inline(__always)
  func count(_ index: Int) -> Int {
    isContainer(index) ? Int(tokens[tokens[index].target - 1].link) : 0
  }

  /// A value's source, which is valid while the document lives.
  @inline(__always)
  func text(_ index: Int) -> UnsafeBufferPointer<UInt8> {
    let token = tokens[index]
    let end =
      isContainer(index) ? Int(tokens[token.target - 1].start) : token.target
    return UnsafeBufferPointer(start: bytes + Int(token.start), count: end &- Int(token.start))
  }

  /// Lends a string's UTF-8, without its quotes or escapes.
  @inline(__always)
  func withUTF8<T>(_ index: Int, _ body: (UnsafeBufferPointer<UInt8>) -> T) -> T {
    let token = tokens[index]
    guard token.link < JSONToken.escapeFlag else {
      return unescaped(index).withUnsafeBufferPointer(body)
    }
    return body(
      UnsafeBufferPointer(
        start: bytes + Int(token.start) + 1, count: Int(token.link &- token.start &- 2)))
  }

  func characters(_ index: Int) -> String {
    withUTF8(index) { String(decoding: $0, as: UTF8.self) }
  }

  @inline(__always)
  func string(_ index: Int) -> String? { firstByte(index) == "\"" ? characters(index) : nil }

  @inline(__always)
  func number(_ index: Int) -> NumberText? {
    firstByte(index).isDigit || firstByte(index) == "-" ? NumberText(bytes: text(index)) : nil
  }

  private func unescaped(_ index: Int) -> [UInt8] {
    var result: [UInt8] = []
    result.reserveCapacity(text(index).count)
    var cursor = UnsafePointer(bytes) + Int(tokens[index].start) + 1
    while !(cursor.pointee == "\"") {
      if cursor.pointee == "\\", let escape = JSONEscape(at: cursor) {
        UTF8.encode(escape.scalar) { result.append($0) }
        cursor += escape.length
      } else {
        result.append(cursor.pointee)
        cursor += 1
      }
    }
    return result
  }

  /// The value of an object's last member with this name, among those from the key `first` on.
  @inline(__always)
  func member(_ name: UnsafeBufferPointer<UInt8>, of object: Int, from first: Int) -> Int? {
    let (tokens, bytes) = (tokens, bytes)
    let end = tokens[object].target &- 1
    let quotedLength = UInt32(truncatingIfNeeded: name.count &+ 2)
    var (key, found) = (first, 0)
    while key < end {
      let (token, value) = (tokens[key], tokens[key &+ 1])
      if token.link &- token.start == quotedLength {
        let spelling = bytes + Int(token.start &+ 1)
        var offset = 0
        while offset < name.count, spelling[offset] == name[offset] { offset &+= 1 }
        if offset == name.count { found = key &+ 1 }
      } else if token.link >= JSONToken.escapeFlag, isEscapedKey(key, spelling: name) {
        found = key &+ 1
      }
      key = value.link >= JSONToken.containerFlag ? value.target : key &+ 2
    }
    return found == 0 ? nil : found
  }

  @inline(never)
  private func isEscapedKey(_ index: Int, spelling name: UnsafeBufferPointer<UInt8>) -> Bool {
    unescaped(index).elementsEqual(name)
  }

  /// The key that a value is filed under, if its parent is an object.
  func key(of index: Int) -> Int? {
    var before = Int(tokens[index].start) - 1
    while before >= 0, bytes[before].isJSONSpace { before -= 1 }
    return before >= 0 && bytes[before] == ":" ? index - 1 : nil
  }

  /// The way from the root to a token. Working it out on demand keeps decoding free of paths.
  func path(to target: Int) -> [PathKey] {
    var path = origin
    var index = 0
    while index < target {
      let children = children(of: index)
      var (low, high) = (0, children.count - 1)
      while low < high {
        let middle = (low + high) / 2
        if next(after: Int(children[middle])) > target { high = middle } else { low = middle + 1 }
      }
      let isObject = firstByte(index) == "{"
      index = Int(children[low])
      path.append(isObject ? PathKey(characters(index - 1)) : PathKey(low))
    }
    return path
  }

  /// Long lists are kept, so that an error in each of many rows does not take quadratic time.
  private func children(of container: Int) -> [UInt32] {
    lock.withLock {
      if let known = childLists[container] { return known }
      let keyWidth = firstByte(container) == "{" ? 1 : 0
      var cursor = container + 1
      let children = (0..<count(container)).map { _ in
        defer { cursor = next(after: cursor + keyWidth) }
        return UInt32(cursor + keyWidth)
      }
      if children.count > 64 { childLists[container] = children }
      return children
    }
  }
}
