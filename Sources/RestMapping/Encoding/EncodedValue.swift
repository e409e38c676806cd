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
