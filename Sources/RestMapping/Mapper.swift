public import Foundation

/// Turns JSON into `Decodable` values and `Encodable` values into JSON.
///
/// Its methods throw only `MappingError`.
public struct Mapper: Sendable {
  /// What happens when a value is not of its property's type.
  public enum Coercion: Sendable {
    /// It is an error.
    case strict
    /// It is converted where the meaning is plain: between strings, numbers and Booleans; from
    /// `11/27/1982` or Unix time to a date; from one value to an array; from `""` to nil.
    case lenient
  }

  /// How the names of properties are spelled in JSON.
  public enum KeyStyle: Sendable {
    /// As they are in Swift.
    case unchanged
    /// `imageURL` is `image_url`, and whatever `JSONDecoder` would convert to a name is read too.
    /// Keys of dictionaries and paths in a `Mapping` are left alone.
    case snakeCase
  }

  /// How dates are spelled in JSON.
  public enum DateStyle: Sendable {
    /// Such as `2026-03-01T10:00:00.500Z`. A date with no zone is in UTC on every device.
    case iso8601
    /// A number of seconds since 1970.
    case secondsSince1970
    /// A number of milliseconds since 1970.
    case millisecondsSince1970
    /// A string in a format of your own.
    case custom(parse: @Sendable (String) -> Date?, print: @Sendable (Date) -> String)
  }

  /// Deep enough for real data, and shallow enough for the small stacks of tasks.
  package static let maxDepth = 128

  /// What happens when a value is not of its property's type.
  public var coercion: Coercion
  /// How the names of properties are spelled in JSON.
  public var keys: KeyStyle
  /// How dates are spelled in JSON.
  public var dates: DateStyle
  /// Counts the `Lazy` values from this mapper that are mapped by being read.
  public var lateMappings: MappingCounter?
  private(set) var isForStorage = false

  /// This mapper for files of our own. An API's form can lose things, such as computed properties
  /// and fractions of a millisecond, so the settings then apply only inside `Lazy` values.
  package var forStorage: Mapper { with(isForStorage: true) }
  var forResponses: Mapper { with(isForStorage: false) }
  var usesSnakeCase: Bool { keys == .snakeCase && !isForStorage }

  /// Makes a mapper.
  public init(
    coercion: Coercion = .strict, keys: KeyStyle = .unchanged, dates: DateStyle = .iso8601
  ) {
    self.coercion = coercion
    self.keys = keys
    self.dates = dates
  }

  /// Reads a value from UTF-8 JSON, or from the part of it at a key path such as `"data.rows"`.
  public func decode<T: Decodable>(
    _ type: T.Type = T.self, from data: Data, at path: String? = nil
  ) throws -> T {
    try decode(type, from: JSONNode(parsing: data, maxDepth: Self.maxDepth), at: path)
  }

  package func decode<T: Decodable>(
    _ type: T.Type, from node: JSONNode, at path: String? = nil
  ) throws -> T {
    do {
      let decoder = ValueDecoder(node, mapper: self)
      return try decoder.context.reusingContainers {
        try path.map { try decoder.decode(type, at: JSONPath($0)) } ?? decoder.decode(type)
      }
    } catch {
      throw MappingError(error)
    }
  }

  /// Writes a value as compact JSON, with its keys in the order that it encodes them.
  ///
  /// With a key path such as `"user"`, it goes inside the objects that put it there.
  public func encode<T: Encodable>(_ value: T, at path: String? = nil) throws -> Data {
    do {
      let root = EncodedValue()
      let place = try root.descendant(at: JSONPath(path ?? "@self").writableKeys())
      try ValueEncoder(context: EncodingContext(mapper: self), target: place).encode(value)
      var writer = JSONWriter()
      root.write(to: &writer)
      return Data(writer.bytes)
    } catch {
      throw MappingError(error)
    }
  }

  private func with(isForStorage: Bool) -> Mapper {
    var copy = self
    copy.isForStorage = isForStorage
    return copy
  }
}
