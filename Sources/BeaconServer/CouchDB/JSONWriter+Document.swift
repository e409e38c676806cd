import BeaconRegistry
import RestMapping

extension JSONWriter {
  /// `_id` and `_rev`, and then the body as it was written.
  mutating func document(_ document: Document) {
    raw(#"{"_id":"#)
    string(document.id.text)
    raw(#","_rev":"#)
    revision(of: document)
    guard let body = document.body else { return raw(#","_deleted":true}"#) }
    if body.bytes.count > "{}".count { raw(",") }
    raw(body.bytes.dropFirst())
  }

  mutating func revision(of document: Document) {
    string(document.revision?.text ?? "")
  }
}
