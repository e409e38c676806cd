import Foundation

/// How the mapper handles a type. It holds no references, so copying one counts none.
enum TypeTreatment {
  case string, int, double, bool, date, url, uuid, data, decimal, doubles, strings
  case array(any DecodableArray.Type)
  /// An array of models that take a property from `@key`.
  case keyedArray
  /// An array that leaves out the variants that it does not know.
  case selectiveArray(any PolymorphicArray.Type)
  /// A type that reads and writes itself, and the place of its mapping in the `TypeCache`.
  case model(mapping: UInt16 = 0)
}

/// What one run of the mapper has learned about types and names, which takes slow casts.
struct TypeCache {
  private static let builtIn: [(type: Any.Type, treatment: TypeTreatment)] = [
    (String.self, .string), (Int.self, .int), (Double.self, .double), (Bool.self, .bool),
    (Date.self, .date), (URL.self, .url), (UUID.self, .uuid), (Data.self, .data),
    (Decimal.self, .decimal), ([Double].self, .doubles), ([String].self, .strings),
  ]

  /// A document has few types, so a list beats a hash table.
  private var known: [(type: ObjectIdentifier, treatment: TypeTreatment)] = []
  private var mappings: [Mapping?] = [nil]
  private var snakeCaseNames: [String: String] = [:]
  private var camelCaseNames: [String: String] = [:]
  private let isForStorage: Bool

  init(for mapper: Mapper) {
    isForStorage = mapper.isForStorage
  }

  subscript(mapping place: UInt16) -> Mapping? { mappings[Int(place)] }

  @inline(__always)
  mutating func treatment(of type: Any.Type) -> TypeTreatment {
    for place in 0..<known.count where known[place].type == ObjectIdentifier(type) {
      return known[place].treatment
    }
    let treatment = examine(type)
    known.append((ObjectIdentifier(type), treatment))
    return treatment
  }

  mutating func snakeCased(_ name: String) -> String {
    if let known = snakeCaseNames[name] { return known }
    let converted = name.snakeCased
    snakeCaseNames[name] = converted
    return converted
  }

  mutating func camelCased(_ key: String) -> String {
    if let known = camelCaseNames[key] { return known }
    let converted = key.camelCased
    camelCaseNames[key] = converted
    return converted
  }

  private mutating func examine(_ type: Any.Type) -> TypeTreatment {
    // Storage uses no mappings, and leaves a date to encode itself as an exact number.
    if isForStorage, type == Date.self { return .model() }
    if let match = Self.builtIn.first(where: { $0.type == type }) { return match.treatment }
    if isForStorage { return .model() }
    if let array = type as? any PolymorphicArray.Type, array.skipsOthers {
      return .selectiveArray(array)
    }
    if (type as? any MappedArray.Type)?.elementMapping.usesKey == true { return .keyedArray }
    if let array = type as? any DecodableArray.Type { return .array(array) }
    let mapping = type is any KeyedByData.Type ? .verbatim : (type as? any Mapped.Type)?.mapping
    guard let mapping else { return .model() }
    mappings.append(mapping)
    return .model(mapping: UInt16(mappings.count - 1))
  }
}

private protocol KeyedByData {}
extension Dictionary: KeyedByData {}
extension JSONObject: KeyedByData {}

private protocol MappedArray {
  static var elementMapping: Mapping { get }
}

extension Array: MappedArray where Element: Mapped {
  fileprivate static var elementMapping: Mapping { Element.mapping }
}

/// An array that is read into storage of the right size, which `Array.init(from:)` does not do.
protocol DecodableArray: SendableMetatype {
  static func decode<Same>(from decoder: ValueDecoder, as type: Same.Type) throws -> Same
}

extension Array: DecodableArray where Element: Decodable {
  static func decode<Same>(from decoder: ValueDecoder, as type: Same.Type) throws -> Same {
    unsafeBitCast(try decoder.array { try $0.decode(Element.self) }, to: type)
  }
}

extension String {
  /// `imageURL` becomes `image_url`, `rawHTMLText` `raw_html_text`, and `userIDs` `user_ids`.
  var snakeCased: String {
    let letters = Array(self)
    func isLowercase(_ position: Int) -> Bool {
      position < letters.count && letters[position].isLowercase
    }
    var result = ""
    for (position, letter) in letters.enumerated() {
      if letter.isUppercase, position > 0, letters[position - 1] != "_" {
        let endsPlural =
          isLowercase(position + 1) && letters[position + 1] == "s" && !isLowercase(position + 2)
        let followsAcronym = isLowercase(position + 1) && !endsPlural
        if !letters[position - 1].isUppercase || followsAcronym { result += "_" }
      }
      result += letter.lowercased()
    }
    return result
  }

  /// `image_url` becomes `imageUrl`, exactly as it does in `JSONDecoder`.
  var camelCased: String {
    let words = split(separator: "_")
    guard words.count > 1, let first = words.first, let last = words.last else { return self }
    return self[..<first.startIndex] + first.lowercased()
      + words.dropFirst().map(\.capitalized).joined() + self[last.endIndex...]
  }
}
