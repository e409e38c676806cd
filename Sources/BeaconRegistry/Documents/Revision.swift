package import BeaconContract

/// A version of a document's body: a count of its writes, a dash and a hash.
package struct Revision: Hashable, Sendable {
  package let text: String
  let generation: Int

  package init(parsing text: String) throws(APIError) {
    let parts = text.split(separator: "-", maxSplits: 1)
    guard parts.count == 2, let generation = Int(parts[0]), (0..<1 << 53).contains(generation),
      text.utf8.allSatisfy({ $0 > 32 && $0 < 127 })
    else { throw .badRequest("Invalid rev format: \(text.quoted)") }
    self.text = text
    self.generation = generation
  }

  /// Nil `body` is a deletion.
  init(after previous: Revision?, body: DocumentBody?) {
    generation = (previous?.generation ?? 0) % (1 << 53 - 1) + 1
    let hash = Hashing.digest(Array((previous?.text ?? "").utf8) + (body?.bytes ?? []))
    text = "\(generation)-\(hash.hex)"
  }
}
