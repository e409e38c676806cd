import Foundation

/// How the mapper handles a type. Finding out takes slow casts, so each run keeps what it learns.
enum TypeTreatment {
  case string, int, double, bool, date, url, uuid, data, decimal, doubles, strings
  /// An array of models that take a property from `@key`.
  case keyedArray
  /// An array that leaves out the variants that it does not know.
  case selectiveArray
  /// A type that reads and writes itself.
  case model(Mapping?)

  init(_ type: Any.Type) {
    switch ObjectIdentifier(type) {
    case ObjectIdentifier(String.self): self = .string
    case ObjectIdentifier(Int.self): self = .int
    case ObjectIdentifier(Double.self): self = .double
    case ObjectIdentifier(Bool.self): self = .bool
    case ObjectIdentifier(Date.self): self = .date
    case ObjectIdentifier(URL.self): self = .url
    case ObjectIdentifier(UUID.self): self = .uuid
    case ObjectIdentifier(Data.self): self = .data
    case ObjectIdentifier(Decimal.self): self = .decimal
    case ObjectIdentifier([Double].self): self = .doubles
    case ObjectIdentifier([String].self): self = .strings
    default:
      if let array = type as? any MappedArray.Type, array.elementMapping.usesKey {
        self = .keyedArray
      } else if (type as? any PolymorphicArray.Type)?.skipsOthers == true {
        self = .selectiveArray
      } else {
        self = .model(
          type is any KeyedByData.Type ? .verbatim : (type as? any Mapped.Type)?.mapping)
      }
    }
  }

  /// Without mappings, and with dates as the exact numbers that they encode themselves as.
  var lossless: TypeTreatment {
    switch self {
    case .model, .keyedArray, .date: .model(nil)
    default: self
    }
  }
}

/// What one run of the mapper has learned about types and names.
struct NamingCache {
  /// A document has few types, so a list beats a hash table.
  private var types: [ObjectIdentifier] = []
  private var treatments: [TypeTreatment] = []
  private var snakeCaseNames: [String: String] = [:]
  private let isForStorage: Bool

  init(for mapper: Mapper) {
    isForStorage = mapper.isForStorage
  }

  @inline(__always)
  mutating func treatment(of type: Any.Type) -> TypeTreatment {
    if let known = types.firstIndex(of: ObjectIdentifier(type)) { return treatments[known] }
    let treatment = isForStorage ? TypeTreatment(type).lossless : TypeTreatment(type)
    types.append(ObjectIdentifier(type))
    treatments.append(treatment)
    return treatment
  }

  mutating func snakeCased(_ name: String) -> String {
    if let known = snakeCaseNames[name] { return known }
    let converted = name.snakeCased
    snakeCaseNames[name] = converted
    return converted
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
