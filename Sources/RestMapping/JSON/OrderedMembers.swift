/// Values by key, in the order that the keys were first set.
struct OrderedMembers<Value> {
  private(set) var entries: [(key: String, value: Value)] = []
  /// Empty until there are too many keys to search one by one.
  private var positions: [String: Int] = [:]

  subscript(key: String) -> Value? {
    get { position(of: key).map { entries[$0].value } }
    set {
      switch (position(of: key), newValue) {
      case (let position?, let value?):
        entries[position].value = value
      case (let position?, nil):
        entries.remove(at: position)
        positions[key] = nil
        index(from: position)
      case (nil, let value?):
        entries.append((key, value))
        index(from: entries.count - 1)
      case (nil, nil):
        break
      }
    }
  }

  private func position(of key: String) -> Int? {
    positions.isEmpty ? entries.firstIndex { $0.key == key } : positions[key]
  }

  private mutating func index(from start: Int) {
    guard entries.count > 16 || !positions.isEmpty else { return }
    for position in (positions.isEmpty ? 0 : start)..<entries.count {
      positions[entries[position].key] = position
    }
  }
}

extension OrderedMembers: Sendable where Value: Sendable {}
