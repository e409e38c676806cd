/// A value being encoded. Containers may be filled in any order, so JSON is written at the end.
final class EncodedValue {
  enum Shape {
    case object, array, text
  }

  var shape = Shape.object
  var text: [UInt8] = []
  var elements: [EncodedValue] = []
  var members = OrderedMembers<EncodedValue>()
  /// The value of the property that is mapped to `@key`.
  var ownKey: EncodedValue?
  let place: Place?
  /// A mapped model's properties by name, until they are all known. An optional's nil has no value.
  private var properties = OrderedMembers<Property>()

  private typealias Property = (keys: [String], value: EncodedValue?)

  /// A list from a value up to the root, apart from the values so that it makes no cycle.
  final class Place {
    let key: PathKey
    let parent: Place?
    let depth: Int

    init(key: PathKey, parent: Place?) {
      self.key = key
      self.parent = parent
      depth = (parent?.depth ?? 0) + 1
    }
  }

  init(place: Place? = nil) {
    self.place = place
  }

  var path: [any CodingKey] {
    place.map { sequence(first: $0, next: \.parent).map(\.key).reversed() } ?? []
  }

  func member(_ name: String) -> EncodedValue {
    if let known = members[name] { return known }
    let member = EncodedValue(place: Place(key: PathKey(name), parent: place))
    members[name] = member
    return member
  }

  func descendant(at keys: [String]) -> EncodedValue {
    keys.reduce(self) { $0.member($1) }
  }

  func appendElement() -> EncodedValue {
    let element = EncodedValue(place: Place(key: PathKey(elements.count), parent: place))
    elements.append(element)
    return element
  }

  /// Turns an array into an object, filing each element under its `@key`.
  func fileElementsByKey() throws {
    for element in elements {
      guard let key = try element.ownKey.map({ try JSONNode(parsing: $0.text) }),
        let name = key.string ?? key.numberText, members[name] == nil
      else { throw MappingError(.invalid, "expected a key of its own", at: element.path) }
      members[name] = element
    }
    shape = .object
  }

  func write(to writer: inout JSONWriter) {
    switch shape {
    case .text: writer.raw(text)
    case .array: writer.array(elements) { $1.write(to: &$0) }
    case .object: writer.object(members.entries) { $1.write(to: &$0) }
    }
  }
}

// Properties may overlap, as `image` does with a `Lazy` at `@self`. The narrower one wins.
extension EncodedValue {
  func property(_ name: String, at keys: [String]) -> EncodedValue {
    if let known = properties[name]?.value { return known }
    let value = EncodedValue(place: keys.reduce(place) { Place(key: PathKey($1), parent: $0) })
    properties[name] = (keys, value)
    return value
  }

  func omitProperty(_ name: String, at keys: [String]) { properties[name] = (keys, nil) }

  /// Puts each property at its path, after any that enclose it.
  func placeProperties() throws {
    let all = properties.entries.map(\.value)
    properties = OrderedMembers()
    let depths = all.map { inner in all.count { Self.encloses($0, inner) } }
    var filled: Set<[String]> = []
    for position in all.indices.sorted(by: { (depths[$0], $0) < (depths[$1], $1) }) {
      let (keys, value) = all[position]
      if filled.contains(keys) || keys.isEmpty {
        if let value { try descendant(at: keys).absorb(value) }
      } else if value != nil || depths[position] > 0 {
        try replace(at: keys[...], with: value)
      }
      if value != nil { filled.insert(keys) }
    }
  }

  /// At one path, JSON that was kept as it came encloses a model, which may have been changed.
  private static func encloses(_ outer: Property, _ inner: Property) -> Bool {
    guard let value = outer.value, inner.keys.starts(with: outer.keys) else { return false }
    return outer.keys.count < inner.keys.count
      || (value.shape == .text && inner.value?.shape != .text)
  }

  private func replace(at keys: ArraySlice<String>, with value: EncodedValue?) throws {
    guard let key = keys.first, value != nil || !isNull else { return }
    try open()
    if shape == .array {
      guard let position = Int(key), elements.indices.contains(position) else { return }
      if keys.count == 1, let value { elements[position] = value }
      try elements[position].replace(at: keys.dropFirst(), with: value)
    } else if keys.count > 1 {
      try (value == nil ? members[key] : member(key))?.replace(at: keys.dropFirst(), with: value)
    } else if value != nil || members[key]?.isNull == false {
      members[key] = value
    }
  }

  private func absorb(_ other: EncodedValue) throws {
    ownKey = ownKey ?? other.ownKey
    if other.shape == .object { try open() }
    if shape == .object, other.shape == .object {
      for (key, value) in other.members.entries { members[key] = value }
    } else {
      (shape, text, elements, members) = (other.shape, other.text, other.elements, other.members)
    }
  }

  private var isNull: Bool { shape == .text && text.first == UInt8(ascii: "n") }

  /// Takes JSON text apart by one level, so that a part of it can be replaced.
  private func open() throws {
    guard shape == .text else { return }
    let node = try JSONNode(parsing: text, maxDepth: .max)
    func fill(_ part: EncodedValue, _ json: JSONNode) {
      (part.shape, part.text) = (.text, json.bytes)
    }
    for element in node.elements { fill(appendElement(), element) }
    for (key, value) in node.members { fill(member(key), value) }
    if node.kind == .array { shape = .array }
    if node.kind == .object || node.kind == .null { shape = .object }
  }
}
