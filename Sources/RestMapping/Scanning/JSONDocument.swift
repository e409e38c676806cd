import Foundation

/// Valid JSON text and its tokens. A value is named by the index of its first token.
///
/// Sendable because the two buffers never change after `init`, and `lock` guards `childLists`.
final class JSONDocument: @unchecked Sendable {
  private let bytes: UnsafeMutablePointer<UInt8>
  private let tokens: UnsafeMutablePointer<JSONToken>
  /// One for all, since only errors take it, and making one costs as much as a short text.
  private static let lock = NSLock()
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

  /// From a string's length and its last bytes, where numbered names differ.
  @inline(__always)
  func hash(ofString index: Int) -> UInt32 {
    let text = text(index)
    var tail = UInt64(text[1])
    if text.count >= 8, let base = text.baseAddress {
      tail = UnsafeRawPointer(base + text.count - 8).loadUnaligned(as: UInt64.self)
    }
    let mixed = (tail &+ UInt64(truncatingIfNeeded: text.count << 8)) &* 0x9E37_79B9_7F4A_7C15
    return UInt32(truncatingIfNeeded: mixed >> 32)
  }

  @inline(__always)
  func haveSameText(_ first: Int, _ second: Int) -> Bool {
    let (start, other) = (Int(tokens[first].start), Int(tokens[second].start))
    let count = text(second).count
    return text(first).count == count && areSame(bytes + start, bytes + other, count: count)
  }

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
    guard tokens[object].link & JSONToken.oddKeysFlag == 0, let spelling = name.baseAddress else {
      return lastMember(name, of: object, from: first)
    }
    let end = tokens[object].target &- 1
    let quotedLength = UInt32(truncatingIfNeeded: name.count &+ 2)
    var key = first
    while key < end {
      let token = tokens[key]
      if token.link &- token.start == quotedLength,
        areSame(bytes + Int(token.start &+ 1), spelling, count: name.count)
      {
        return key &+ 1
      }
      key = next(after: key &+ 1)
    }
    return nil
  }

  @inline(never)
  private func lastMember(_ name: UnsafeBufferPointer<UInt8>, of object: Int, from first: Int)
    -> Int?
  {
    var (key, found) = (first, Int?.none)
    while key < tokens[object].target - 1 {
      if withUTF8(key, { $0.elementsEqual(name) }) { found = key + 1 }
      key = next(after: key + 1)
    }
    return found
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
    Self.lock.withLock {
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

/// Compares a word at a time, which for short text is quicker than a call to `memcmp`.
@inline(__always)
func areSame(_ first: UnsafeRawPointer, _ second: UnsafeRawPointer, count: Int) -> Bool {
  @inline(__always)
  func inWords<Word: BitwiseCopyable & Equatable>(of type: Word.Type) -> Bool {
    let last = count &- MemoryLayout<Word>.size
    var offset = 0
    while offset < last {
      guard (first + offset).loadUnaligned(as: type) == (second + offset).loadUnaligned(as: type)
      else { return false }
      offset &+= MemoryLayout<Word>.size
    }
    return (first + last).loadUnaligned(as: type) == (second + last).loadUnaligned(as: type)
  }
  if count >= 8 { return inWords(of: UInt64.self) }
  if count >= 4 { return inWords(of: UInt32.self) }
  return count == 0 || inWords(of: UInt8.self)
}

/// Where one key, value or closing bracket lies in a document.
///
/// | Token | `start` | `link` |
/// |---|---|---|
/// | Key or scalar | its first byte | the byte after it, plus `escapeFlag` |
/// | Opening bracket | its byte | the token after the closing bracket, plus `containerFlag` and `oddKeysFlag` |
/// | Closing bracket | the byte after it | the number of members |
struct JSONToken {
  /// Marks a string that has a backslash in it.
  static let escapeFlag: UInt32 = 1 << 30
  static let containerFlag: UInt32 = 1 << 31
  /// Marks an object whose keys may repeat or have escapes. In any other, the first match will do.
  static let oddKeysFlag: UInt32 = 1 << 30

  var start: UInt32
  var link: UInt32

  /// The link without its flags.
  @inline(__always)
  var target: Int { Int(link & (Self.escapeFlag - 1)) }
}
