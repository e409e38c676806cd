/// An element at its point. The Hilbert key is worked out when needed, to save a quarter of the
/// tree's memory.
@usableFromInline
struct Placed<Element: Comparable & Sendable>: Equatable, Keyed {
  @usableFromInline let point: Point
  @usableFromInline let element: Element

  @inlinable
  init(_ element: Element, at point: Point) {
    self.point = point
    self.element = element
  }

  @usableFromInline typealias Digest = NoSummary<Self>

  @inlinable var key: UInt64 { Grid.hilbertKey(point) }

  /// The tree's order, given this entry's Hilbert key.
  @inlinable
  func precedes(_ other: Placed, key: UInt64) -> Bool {
    let otherKey = other.key
    return key == otherKey ? winsTie(with: other) : key < otherKey
  }

  @inlinable
  func winsTie(with other: Placed) -> Bool {
    element == other.element
      ? (point.x, point.y) < (other.point.x, other.point.y) : element < other.element
  }
}

/// The bounds and the sum of some points, and the marks of their elements.
@usableFromInline
struct Extent<Element: Indexable>: Summary {
  @usableFromInline var bounds: Box
  // Whole units add up to the same in any order, so a mean does not depend on the tree's shape.
  @usableFromInline var unitsX: Int64 = 0
  @usableFromInline var unitsY: Int64 = 0
  @usableFromInline var marks = Element.Marks()

  @inlinable static var unitsPerDegree: Double { 1e7 }

  @inlinable
  init() {
    bounds = Box(minX: .infinity, minY: .infinity, maxX: -.infinity, maxY: -.infinity)
  }

  @inlinable
  mutating func add(_ entry: Placed<Element>) {
    add(point: entry.point)
    marks.add(entry.element)
  }

  @inlinable
  static func prefetch(objectsOf values: UnsafeRawBufferPointer) {
    Element.Marks.prefetch(objectsOf: values)
  }

  @inlinable
  mutating func add(point: Point) {
    bounds.formUnion(Box(minX: point.x, minY: point.y, maxX: point.x, maxY: point.y))
    unitsX &+= Self.units(point.x)
    unitsY &+= Self.units(point.y)
  }

  @inlinable
  mutating func merge(_ other: Extent) {
    merge(pointsOf: other)
    marks.merge(other.marks)
  }

  @inlinable
  mutating func merge(pointsOf other: Extent) {
    bounds.formUnion(other.bounds)
    unitsX &+= other.unitsX
    unitsY &+= other.unitsY
  }

  /// Coordinates far off the globe are cut short, so that no sum can overflow.
  @inlinable
  static func units(_ degrees: Double) -> Int64 {
    let held = degrees > -1000 ? min(degrees, 1000) : -1000
    return Int64(held * unitsPerDegree + Double(signOf: held, magnitudeOf: 0.5))
  }

  @inlinable
  func mean(count: Int) -> Point {
    let x = (Double(unitsX) / Double(count)).rounded() / Self.unitsPerDegree
    let y = (Double(unitsY) / Double(count)).rounded() / Self.unitsPerDegree
    return Point(
      x: min(max(x, bounds.minX), bounds.maxX), y: min(max(y, bounds.minY), bounds.maxY))
  }
}
