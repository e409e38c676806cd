/// A list that leaves out the elements that it cannot read, and says why.
public struct Lossy<Element> {
  /// The elements that were read.
  public var elements: [Element]
  /// An error for each element that was left out. Its path says which.
  public private(set) var skipped: [MappingError] = []

  /// Makes a list from which nothing was left out.
  public init(_ elements: [Element]) {
    self.elements = elements
  }
}

extension Lossy: Sendable where Element: Sendable {}

extension Lossy: RandomAccessCollection {
  /// The position of the first element.
  public var startIndex: Int { 0 }
  /// The position after the last element.
  public var endIndex: Int { elements.count }
  /// The element at a position.
  public subscript(position: Int) -> Element { elements[position] }
}

extension Lossy: Equatable where Element: Equatable {
  /// Compares the elements alone.
  public static func == (first: Self, second: Self) -> Bool { first.elements == second.elements }
}

extension Lossy: Hashable where Element: Hashable {
  /// Hashes the elements alone.
  public func hash(into hasher: inout Hasher) { hasher.combine(elements) }
}

extension Lossy: Decodable where Element: Decodable {
  private struct Attempt: Decodable {
    let result: Result<Element, any Error>

    init(from decoder: any Decoder) {
      result = Result { try decoder.singleValueContainer().decode(Element.self) }
    }
  }

  /// Reads a list. Throws only if the value is not one.
  public init(from decoder: any Decoder) throws {
    var decoder = decoder
    if var ours = decoder as? ValueDecoder,
      (Element.self as? any Mapped.Type)?.mapping.usesKey == true
    {
      ours.arraySource = .objectValues
      decoder = ours
    }
    self.init([])
    for attempt in try [Attempt](from: decoder) {
      switch attempt.result {
      case .success(let element): elements.append(element)
      case .failure(let error): skipped.append(MappingError(error))
      }
    }
  }
}

extension Lossy: Encodable where Element: Encodable {
  /// Writes the elements.
  public func encode(to encoder: any Encoder) throws {
    var container = encoder.singleValueContainer()
    try container.encode(elements)
  }
}

/// An enum that reads a raw value which it does not know as one of its cases.
public protocol FallbackEnum: RawRepresentable, Decodable where RawValue: Decodable {
  /// The case for every unknown value.
  static var fallback: Self { get }
}

extension FallbackEnum {
  /// Reads a case. A value of the wrong type is still an error.
  public init(from decoder: any Decoder) throws {
    self = Self(rawValue: try decoder.singleValueContainer().decode(RawValue.self)) ?? .fallback
  }
}
