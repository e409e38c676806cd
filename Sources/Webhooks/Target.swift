import CCurl

/// An HTTP or HTTPS address, read by the parser that will connect to it.
package struct Target: Sendable {
  package let url: String
  let host: String

  package init(_ text: String) throws(AddressError) {
    let parser = curl_url()
    defer { curl_url_cleanup(parser) }
    func part(_ name: CURLUPart) -> String? {
      var value: UnsafeMutablePointer<CChar>?
      curl_url_get(parser, name, &value, 0)
      defer { curl_free(value) }
      return value.map { String(cString: $0) }
    }
    guard !text.utf8.contains(where: { $0 <= 32 }),
      curl_url_set(parser, CURLUPART_URL, text, 0) == CURLUE_OK,
      ["http", "https"].contains(part(CURLUPART_SCHEME)), let url = part(CURLUPART_URL),
      let host = part(CURLUPART_HOST)
    else { throw AddressError(description: "it is not an address such as https://example.org/in") }
    (self.url, self.host) = (url, host)
  }
}
