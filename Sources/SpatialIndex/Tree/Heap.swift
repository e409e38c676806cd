/// A binary heap that gives up its least element first.
@usableFromInline
struct Heap<Element> {
  @usableFromInline var elements: [Element] = []

  @inlinable
  init() {}

  @inlinable
  mutating func push(_ element: Element, by precedes: (Element, Element) -> Bool) {
    var index = elements.count
    elements.append(element)
    while index > 0, precedes(elements[index], elements[(index - 1) / 2]) {
      elements.swapAt(index, (index - 1) / 2)
      index = (index - 1) / 2
    }
  }

  @inlinable
  mutating func pop(by precedes: (Element, Element) -> Bool) -> Element? {
    guard !elements.isEmpty else { return nil }
    elements.swapAt(0, elements.count - 1)
    let least = elements.removeLast()
    var index = 0
    while case var child = 2 * index + 1, child < elements.count {
      if child + 1 < elements.count, precedes(elements[child + 1], elements[child]) { child += 1 }
      guard precedes(elements[child], elements[index]) else { break }
      elements.swapAt(index, child)
      index = child
    }
    return least
  }
}
