/// An enum whose case is chosen by a field of its JSON. Each case holds one model.
public protocol Polymorphic: Decodable {
  /// The field, and the case for each of its values.
  static var variants: Variants<Self> { get }
}

/// The cases of a `Polymorphic` enum, by the value of a field.
public struct Variants<Root>: Sendable {
  /// One case.
  public struct Variant: Sendable {
    fileprivate let decode: @Sendable (any Decoder) throws -> Root
    fileprivate let wrap: @Sendable (Any) -> Root?

    /// Makes a variant from a case, as in `.case(Pet.dog)`.
    public static func `case`<Model: Decodable & SendableMetatype>(
      _ make: @escaping @Sendable (Model) -> Root
    ) -> Self {
      Self(
        decode: { make(try $0.singleValueContainer().decode(Model.self)) },
        wrap: { ($0 as? Model).map(make) })
    }
  }

  fileprivate let field: PathKey
  fileprivate let variants: [(key: JSONValue, value: Variant)]
  fileprivate let skipsOthers: Bool
  fileprivate var fallback: Variant?

  /// Makes the table. With `skippingOthers`, an array leaves out the elements that have no case.
  public init(
    by field: String, _ variants: KeyValuePairs<JSONValue, Variant>, skippingOthers: Bool = false
  ) {
    self.field = PathKey(field)
    self.variants = Array(variants)
    skipsOthers = skippingOthers
  }

  /// Makes the table, with a case for every other value, as in `fallback: .case(Pet.other)`.
  public init(by field: String, _ variants: KeyValuePairs<JSONValue, Variant>, fallback: Variant) {
    self.init(by: field, variants)
    self.fallback = fallback
  }

  fileprivate func choice(for decoder: any Decoder) throws -> (tag: JSONValue, variant: Variant?) {
    let container = try decoder.container(keyedBy: PathKey.self)
    let tag = try container.decodeIfPresent(JSONValue.self, forKey: field) ?? .null
    return (tag, variants.first { $0.key == tag }?.value ?? fallback)
  }
}

extension Polymorphic {
  /// Reads the case that the field names.
  public init(from decoder: any Decoder) throws {
    let table = Self.variants
    let (tag, variant) = try table.choice(for: decoder)
    guard let variant else {
      let known = table.variants.map(\.key.description).joined(separator: " or ")
      throw DecodingError.dataCorrupted(
        .init(
          codingPath: decoder.codingPath + [table.field],
          debugDescription: "expected \(known), found \(tag.description.printable(limit: 60))"))
    }
    self = try variant.decode(decoder)
  }
}

extension Polymorphic where Self: Encodable {
  /// Writes the case's model and the field.
  public func encode(to encoder: any Encoder) throws {
    // Reflection is the only way to take the model out of a case that is not known here.
    func contents(_ value: Self) -> Mirror.Child? { Mirror(reflecting: value).children.first }
    func isThisCase(_ variant: Variants<Self>.Variant?) -> Bool {
      guard let (name, model) = contents(self) else { return false }
      return variant?.wrap(model).flatMap(contents)?.label == name
    }
    let tag = Self.variants.variants.first { isThisCase($0.value) }?.key
    guard let encodable = contents(self)?.value as? any Encodable,
      tag != nil || isThisCase(Self.variants.fallback)
    else {
      throw EncodingError.invalidValue(
        self,
        .init(
          codingPath: encoder.codingPath,
          debugDescription: "this case of \(Self.self) has no variant that can be encoded"))
    }
    if let encoder = encoder as? ValueEncoder {
      try encoder.encode(encodable)
    } else {
      try encodable.encode(to: encoder)
    }
    guard let tag else { return }
    var container = encoder.container(keyedBy: PathKey.self)
    try container.encode(tag, forKey: Self.variants.field)
  }
}

/// An array that may leave out the elements that it has no case for.
protocol PolymorphicArray: SendableMetatype {
  static var skipsOthers: Bool { get }
  static func decodeKnown<Same>(from decoder: ValueDecoder, as type: Same.Type) throws -> Same
}

extension Array: PolymorphicArray where Element: Polymorphic {
  static var skipsOthers: Bool { Element.variants.skipsOthers }

  static func decodeKnown<Same>(from decoder: ValueDecoder, as type: Same.Type) throws -> Same {
    let elements = try decoder.array { element in
      try Element.variants.choice(for: element).variant.map { _ in
        try element.decode(Element.self)
      }
    }
    return unsafeBitCast(elements.compactMap { $0 } as Self, to: type)
  }
}
