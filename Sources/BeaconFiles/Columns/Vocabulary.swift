import Foundation
import RestMapping

/// A header or key, and what it might mean.
struct Column {
  struct Meaning {
    let field: ImportField
    /// Of several columns for one field, the lowest wins.
    var rank: Int
    /// Whether the name alone is too common to go by.
    var needsProof = false
  }

  /// As the file spells it, after the names of any objects around it.
  var name: String
  let word: String
  var meanings: [Meaning]
  var isInherited = false
  /// The path of the objects around it, such as `position.`.
  var owner = ""
}

extension Column {
  /// Whether `--column` names it.
  var isMapped: Bool { meanings.contains { $0.rank == Vocabulary.Rank.mapped } }

  init(inheriting field: ImportField) {
    let meaning = Meaning(field: field, rank: Vocabulary.Rank.inherited)
    self.init(name: "\(field.rawValue) (of a parent)", word: "", meanings: [meaning])
    (isInherited, owner) = (true, "..")
  }
}

/// Matches names to fields, whatever their case, spacing, units or decoration.
final class Vocabulary {
  enum Rank {
    static let mapped = -1_000
    static let own = -500
    static let decorated = 100
    static let inherited = 500
    static let doubtful = 1_000
  }

  private let mapping: [ImportField: String]
  private let planWords: Set<String>
  private var known: [String: Column] = [:]

  private static let meanings: [String: [Column.Meaning]] = {
    var meanings: [String: [Column.Meaning]] = [:]
    for isDoubtful in [false, true] {
      // The whole identity comes before its parts.
      for field in [.id] + ImportField.allCases.filter({ $0 != .id }) {
        for (place, name) in field.names(doubtful: isDoubtful).enumerated() {
          let rank = place + (isDoubtful ? Rank.doubtful : 0)
          meanings[String(name), default: []].append(
            Column.Meaning(field: field, rank: rank, needsProof: isDoubtful))
        }
      }
    }
    return meanings
  }()
  private static let prefixes = [
    "", "ibeacon", "beacon", "ble", "bt", "device", "gps", "geo", "pos", "position", "wgs84",
    "loc", "location", "coord", "coords", "coordinate", "coordinates", "latlng",
  ]
  private static let suffixes = [
    "", "id", "value", "number", "no", "nr", "hex", "deg", "degrees", "dd", "wgs84", "dbm", "m",
    "meters", "metres", "percent", "pct", "utc", "ms",
  ]
  /// A column in one of these is not what its name suggests: a range in feet is no accuracy.
  private static let foreignUnits: Set = ["ft", "feet", "cm", "mm", "km", "rad", "px"]

  init(mapping: [ImportField: String], isInPixels: Bool = false) {
    let units = isInPixels ? ["px", "pixel", "pixels"] : ["m", "meters", "metres"]
    planWords = Set(units + ["pos", "position", "coor", "coord", "coordinate", "local", "plan"])
    self.mapping = mapping.mapValues(Self.word)
  }

  /// A name in lower case, with only its letters and digits.
  static func word(_ name: String) -> String {
    let isPlain = name.utf8.allSatisfy { $0 < 0x80 }
    let plain = isPlain ? name : name.decomposedStringWithCompatibilityMapping
    let kept = plain.lowercased().unicodeScalars.filter {
      $0.properties.isAlphabetic || $0.properties.numericType != nil
    }
    return String(String.UnicodeScalarView(kept))
  }

  /// The words of a name such as `coorX` or `bcn_major_code`, in lower case.
  static func parts(of name: String) -> [String] {
    let spaced = zip(" " + name, name).map { $0.isLowercase && $1.isUppercase ? " \($1)" : "\($1)" }
    return spaced.joined().lowercased().split { !$0.isLetter }.map(String.init)
  }

  /// `prefix` is the path of the objects around the key, such as `position.`.
  func column(_ key: String, in prefix: String = "") -> Column {
    let name = prefix + key
    if let column = known[name] { return column }
    let word = Self.word(key)
    var meanings = usualMeanings(of: key).filter { mapping[$0.field] == nil }
    // What a record says itself comes before what an object in it says, but for a UUID: one
    // beside the major and minor is the beacon's, and one further out may be a database's key.
    for index in meanings.indices where !prefix.isEmpty {
      meanings[index].rank += meanings[index].field == .uuid ? -50 : 200
    }
    let mapped = mapping.filter { !$0.value.isEmpty && [word, Self.word(name)].contains($0.value) }
    if !mapped.isEmpty { meanings = mapped.keys.map { .init(field: $0, rank: Rank.mapped) } }
    let column = Column(name: name, word: word, meanings: meanings, owner: prefix)
    if known.count < 10_000, name.utf8.count < 200 { known[name] = column }
    return column
  }

  /// Whether `--column` names a member of this object, or of one inside it.
  func mapsSomething(in object: JSONObject, at path: String) -> Bool {
    mapping.values.contains { wanted in
      !wanted.isEmpty
        && object.contains { key, _ in
          Self.word(key) == wanted || wanted.hasPrefix(Self.word(path + key))
        }
    }
  }

  private func usualMeanings(of key: String) -> [Column.Meaning] {
    guard key.utf8.count < 100 else { return [] }
    // Only these words may stand beside `x`, since `gps_x` and `x (ft)` are not a plan's.
    let axis = Self.parts(of: key).filter { !planWords.contains($0) }
    if axis == ["x"] || axis == ["y"], !key.contains(where: \.isNumber) {
      return [.init(field: axis == ["x"] ? .x : .y, rank: key.count)]
    }
    let name = key.prefix { !"([（".contains($0) }
    let unit = Self.word(String(key.dropFirst(name.count)))
    guard !Self.foreignUnits.contains(unit) else { return [] }
    let meanings = meanings(of: Self.word(name.isEmpty ? key : String(name)), key: key)
    guard ["v", "mv", "volt", "volts"].contains(unit) else { return meanings }
    return meanings.filter { $0.field == .battery || $0.field == .voltage }
      .map { .init(field: .voltage, rank: $0.rank) }
  }

  private func meanings(of word: String, key: String) -> [Column.Meaning] {
    if let meanings = Self.meanings[word] { return meanings }
    for prefix in Self.prefixes where word.hasPrefix(prefix) {
      for suffix in Self.suffixes where word.hasSuffix(suffix) {
        let core = String(word.dropFirst(prefix.count).dropLast(suffix.count))
        guard let meanings = Self.meanings[core] else { continue }
        return meanings.map {
          .init(field: $0.field, rank: $0.rank + Rank.decorated, needsProof: $0.needsProof)
        }
      }
    }
    guard !Surroundings.isAboutVersions(key) else { return [] }
    let parts = Self.parts(of: key)
    return ImportField.identity.filter { parts.contains($0.rawValue) }.map {
      .init(field: $0, rank: Rank.doubtful + Rank.decorated, needsProof: true)
    }
  }
}
