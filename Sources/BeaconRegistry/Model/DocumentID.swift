package import BeaconContract

/// A document's id. Ids are equal only byte for byte, unlike strings.
package struct DocumentID: Hashable, Comparable, Sendable {
  /// The beacon whose record this is.
  package let beacon: BeaconID?
  /// Empty for a beacon, whose id is spelled out only when that is needed.
  private let plainText: String

  package var text: String { beacon?.description ?? plainText }

  package static let designPrefix = "_design/"

  package init(_ beacon: BeaconID) {
    (self.beacon, plainText) = (beacon, "")
  }

  /// Checks an id from a client. Every spelling of a beacon's id names the one record.
  package init(parsing text: String) throws(APIError) {
    guard !text.isEmpty, !text.utf8.contains(0) else {
      throw .badRequest("A document id must not be empty or hold a NUL character.")
    }
    guard text.utf8.count <= Limits.documentIDBytes else {
      throw .badRequest("The id is longer than the limit of \(Limits.documentIDBytes) bytes.")
    }
    self.init(stored: text)
    if text.utf8.starts(with: "_local/".utf8) {
      throw .unsupported("Local documents serve replication, which is not supported.")
    }
    guard text.utf8.first != UInt8(ascii: "_") || isDesign else {
      throw .badRequest("Only reserved document ids may start with an underscore.")
    }
  }

  init(stored text: String) {
    beacon = BeaconID(text)
    plainText = beacon == nil ? text : ""
  }

  package static func random() -> DocumentID {
    DocumentID(stored: Hashing.randomBytes(16).hex)
  }

  var isDesign: Bool {
    plainText.utf8.starts(with: Self.designPrefix.utf8) && plainText != Self.designPrefix
  }

  package static func == (first: Self, second: Self) -> Bool {
    first.beacon == second.beacon
      && (first.beacon != nil || first.plainText.utf8.elementsEqual(second.plainText.utf8))
  }

  package static func < (first: Self, second: Self) -> Bool {
    first.text.utf8.lexicographicallyPrecedes(second.text.utf8)
  }

  package func hash(into hasher: inout Hasher) {
    if let beacon { hasher.combine(beacon) } else { hasher.combine(plainText) }
  }
}

/// A version of a document's body: a count of its writes, a dash and a hash.
package struct Revision: Hashable, Sendable {
  package let text: String
  let generation: Int

  package init(parsing text: String) throws(APIError) {
    var text = text
    guard let generation = text.withUTF8(Self.generation) else {
      throw .badRequest("Invalid rev format: \(text.quoted)")
    }
    self.text = text
    self.generation = generation
  }

  private static func generation(in text: UnsafeBufferPointer<UInt8>) -> Int? {
    let rest = text.drop { $0 == UInt8(ascii: "-") }
    guard text.allSatisfy({ $0 > 32 && $0 < 127 }),
      let dash = rest.dropLast().firstIndex(of: UInt8(ascii: "-")),
      let number = Int(
        String(decoding: UnsafeBufferPointer(rebasing: rest[..<dash]), as: UTF8.self))
    else { return nil }
    return (0..<1 << 53).contains(number) ? number : nil
  }

  /// Nil `body` is a deletion.
  init(after previous: Revision?, body: DocumentBody?) {
    generation = (previous?.generation ?? 0) % (1 << 53 - 1) + 1
    let hash = Hashing.digest(Array((previous?.text ?? "").utf8) + (body?.bytes ?? []))
    text = "\(generation)-\(hash.hex)"
  }
}
