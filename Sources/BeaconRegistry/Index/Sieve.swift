import BeaconContract
import Foundation
import RestMapping
import SpatialIndex

/// Tells which stretches of ids may hold a text or a value, so that a search reads only those.
///
/// Each stretch of about 32 beacons has a Bloom filter, which takes a fraction of the memory of an
/// inverted index. It errs only by naming a stretch in vain.
struct Sieve: Sendable {
  struct Stretch: Keyed {
    typealias Digest = Signature

    /// Its first id, which need not be in use.
    let key: BeaconID
    /// The next one's key.
    let end: BeaconID?
    var signature = Signature()
    /// Changes since it was made, each of which may have left bits behind.
    var wear = 0
  }

  static let stretchSize = 32
  private var stretches: SortedTree<Stretch>

  /// Takes what `Sieve.stretches` makes, which must cover every id.
  init(_ stretches: [Stretch] = [Stretch(key: .least, end: nil)]) {
    self.stretches = SortedTree(sorted: stretches)
  }

  /// Divides the ids from `start` to `end`, given their beacons in order.
  static func stretches(
    of entries: ArraySlice<BeaconEntry>, from start: BeaconID, to end: BeaconID?,
    labels: (BeaconEntry) -> Labels = { $0.labels }
  ) -> [Stretch] {
    let count = max(1, entries.count / stretchSize)
    func edge(_ number: Int) -> Int { entries.startIndex + number * entries.count / count }
    return (0..<count).map { number in
      var stretch = Stretch(
        key: number == 0 ? start : entries[edge(number)].id,
        end: number == count - 1 ? end : entries[edge(number + 1)].id)
      for index in edge(number)..<edge(number + 1) { entries[index].borrowedRow.prefetch() }
      for index in edge(number)..<edge(number + 1) { stretch.signature.add(labels(entries[index])) }
      return stretch
    }
  }

  /// Takes a beacon's new labels, or nil if it has gone. `all` has had the change already.
  mutating func change(_ id: BeaconID, to labels: Labels?, among all: SortedTree<BeaconEntry>) {
    guard var stretch = stretches.last(upTo: id) else {
      preconditionFailure("an id has no stretch")
    }
    guard stretch.wear == Self.stretchSize else {
      if let labels { stretch.signature.add(labels) }
      stretch.wear += 1
      stretches.update(stretch)
      return
    }
    var entries: [BeaconEntry] = []
    func take(_ entry: BeaconEntry) -> Bool {
      guard stretch.end.map({ entry.id < $0 }) ?? true else { return false }
      entries.append(entry)
      return true
    }
    all.forEach(from: { $0.id >= stretch.key }, opening: { _, _ in true }, take)
    for new in Self.stretches(of: entries[...], from: stretch.key, to: stretch.end) {
      stretches.update(new)
    }
  }

  /// Visits the stretches among `ids` that may hold a match, until `body` returns false.
  func forEachStretch(
    among ids: ClosedRange<BeaconID>, passing needle: Needle,
    _ body: (_ start: BeaconID, _ end: BeaconID?) -> Bool
  ) {
    stretches.forEach(
      from: { $0.end.map { $0 > ids.lowerBound } ?? true },
      opening: { signature, _ in needle.mayMatch(signature) },
      { $0.key <= ids.upperBound && (!needle.mayMatch($0.signature) || body($0.key, $0.end)) })
  }
}

/// A Bloom filter of beacons' labels, or of several such filters.
struct Signature: Summary {
  typealias Entry = Sieve.Stretch

  private var words = InlineArray<56, UInt64>(repeating: 0)

  init() {}

  mutating func add(_ stretch: Sieve.Stretch) { merge(stretch.signature) }

  mutating func merge(_ other: Signature) {
    var index = 0
    while index < words.count {
      words[index] |= other.words[index]
      index += 1
    }
  }

  mutating func add(_ labels: Labels) {
    func set(_ bit: Int) { words[bit >> 6] |= 1 &<< bit }
    func add(text: String) {
      var folded = TextSearch.fold(text)
      folded.withUTF8 { Bits.of(text: $0, set) }
    }
    Bits.of(fleet: labels.id, set)
    Bits.of(major: labels.id.major, minor: labels.id.minor, set)
    for (field, text) in labels.places { Bits.of(field, text, set) }
    add(text: labels.name)
    for (name, value) in labels.properties {
      for text in value.searchedTexts {
        Bits.of(property: name, text, set)
        add(text: text)
      }
    }
  }

  fileprivate func has(_ bits: [Int]) -> Bool {
    for bit in bits where words[bit >> 6] & 1 &<< bit == 0 { return false }
    return true
  }
}

/// The bits that a signature must have for any of its beacons to meet a filter.
struct Needle {
  private var required: [Int] = []
  /// One of these too, unless there are none.
  private var alternatives: [[Int]] = []

  /// Whether it lets everything through.
  var isEmpty: Bool { required.isEmpty && alternatives.isEmpty }

  init(_ filter: BeaconFilter) {
    func collected(_ make: ((Int) -> Void) -> Void) -> [Int] {
      var bits: Set<Int> = []
      make { bits.insert($0) }
      return Array(bits)
    }
    func ask(for search: TextSearch?, _ set: (Int) -> Void) {
      search?.folded.withUnsafeBufferPointer { Bits.of(text: $0, set) }
    }
    required = collected { set in
      for case (let field, .text(let text)) in filter.values { Bits.of(field, text, set) }
      for (name, text) in filter.properties where !text.isEmpty {
        Bits.of(property: name, text, set)
      }
      if let major = filter.major, let minor = filter.minor {
        Bits.of(major: major, minor: minor, set)
      }
      ask(for: filter.nameSearch, set)
    }
    let text = collected { ask(for: filter.wideSearch?.text, $0) }
    guard !text.isEmpty else { return }
    alternatives = [text]
    guard let identity = filter.wideSearch?.identity else { return }
    alternatives.append(
      collected { set in
        if let fleet = identity.fleet { Bits.of(fleet: fleet, set) }
        if let major = identity.major, let minor = identity.minor {
          Bits.of(major: major, minor: minor, set)
        }
      })
  }

  @inline(__always)
  func mayMatch(_ signature: borrowing Signature) -> Bool {
    guard signature.has(required) else { return false }
    for bits in alternatives where signature.has(bits) { return true }
    return alternatives.isEmpty
  }
}

/// Which bits stand for what. Venues and words repeat, while ids and numbers do not. So each has a
/// part of its own, and the former still tell something where many signatures are merged.
private enum Bits {
  private static var places: Range<Int> { 0..<256 }
  private static var values: Range<Int> { 256..<1_792 }
  private static var words: Range<Int> { 1_792..<2_816 }
  private static var numbers: Range<Int> { 2_816..<3_584 }

  // `hashValue` is the same for strings that are equal though their bytes differ.
  static func of(_ field: BeaconField, _ text: String, _ set: (Int) -> Void) {
    spread(text.hashValue &+ field.index, times: 3, over: places, set)
  }

  static func of(property name: String, _ text: String, _ set: (Int) -> Void) {
    spread(name.hashValue &* 3 &+ text.hashValue, times: 4, over: values, set)
  }

  static func of(fleet id: BeaconID, _ set: (Int) -> Void) {
    spread(
      Int(truncatingIfNeeded: PlaceTraits.fingerprint(ofFleet: id)), times: 4, over: values, set)
  }

  static func of(major: UInt16, minor: UInt16, _ set: (Int) -> Void) {
    spread(Int(major) << 16 | Int(minor), times: 4, over: values, set)
  }

  /// For each three bytes in a row, so none for shorter text.
  static func of(text: UnsafeBufferPointer<UInt8>, _ set: (Int) -> Void) {
    var (window, digits, index) = (0, 0, 0)
    while index < text.count {
      window = (window << 8 | Int(text[index])) & 0xFF_FFFF
      digits = (digits << 1 | (text[index] &- 0x30 < 10 ? 1 : 0)) & 7
      if index >= 2 { spread(window, times: 2, over: digits == 7 ? numbers : words, set) }
      index += 1
    }
  }

  @inline(__always)
  private static func spread(_ value: Int, times: Int, over part: Range<Int>, _ set: (Int) -> Void)
  {
    var hash = UInt(bitPattern: value &+ 1) &* 0x9E37_79B9_7F4A_7C15
    hash = (hash ^ hash >> 32) &* 0xD6E8_FEB8_6659_FD93
    var left = times
    while left > 0 {
      set(part.lowerBound + Int(hash >> 48) * (part.upperBound - part.lowerBound) / 65_536)
      (hash, left) = (hash << 16, left - 1)
    }
  }
}

extension BeaconID {
  static let least = BeaconID(
    uuid: .init(bytes: .init(repeating: 0, count: 16)), major: 0, minor: 0)
  static let greatest = BeaconID(
    uuid: .init(bytes: .init(repeating: 255, count: 16)), major: .max, minor: .max)
}
