import Foundation

/// How an API says where its next page is.
public enum Pagination: Sendable {
  /// In a `Link` header with `rel="next"`.
  case linkHeader
  /// As a URL at a key path in the body. It must be on the same origin.
  case link(at: String)
  /// As a value at a key path in the body, to send back in a query parameter.
  case cursor(at: String, parameter: String)
  /// By a query parameter that counts pages, from 1 unless the query says otherwise.
  /// An empty page is the end.
  case pageNumber(parameter: String)
  /// By a query parameter that counts the items to skip. An empty page is the end.
  case offset(parameter: String)
}

/// The pages of a list. Each is fetched when it is asked for.
public struct Pages<Item: Decodable & SendableMetatype>: AsyncSequence, Sendable {
  fileprivate var client: Client
  fileprivate var request: HTTPRequest?
  fileprivate let keyPath: String?
  fileprivate let pagination: Pagination
  fileprivate var skipsBadItems = false

  /// Starts from the first page.
  public func makeAsyncIterator() -> Iterator { Iterator(rest: self) }

  /// Fetches the pages in turn.
  public struct Iterator: AsyncIteratorProtocol {
    fileprivate var rest: Pages
    private var visited: Set<URL> = []

    fileprivate init(rest: Pages) {
      self.rest = rest
    }

    /// The next page that has any items, or nil after the last.
    public mutating func next() async throws -> [Item]? {
      while let page = try await nextPage() {
        if !page.items.isEmpty { return page.items }
      }
      return nil
    }

    fileprivate mutating func nextPage() async throws -> Page? {
      guard let request = rest.request else { return nil }
      rest.request = nil
      let client = rest.client
      let url = try client.preparing(request) { try request.url(below: client.baseURL) }
      guard visited.insert(url).inserted else {
        throw client.failure(.invalidResponse, "the pages lead round in a circle", request)
      }
      let (page, next) = try await client.fetch(request) { response in
        let json = try client.coding.json(of: response)
        let page = try rest.page(of: response, json, isFirst: visited.count == 1)
        let count = page.items.count + page.skipped.count
        return (page, try rest.pointer(after: request, response, json, count: count))
      }
      if let next { try rest.advance(from: request, at: url, to: next) }
      return page
    }
  }

  /// One page, with what came beside its items.
  public struct Page {
    /// The items, which may be none.
    public let items: [Item]
    /// The answer's header fields, such as a total or a rate limit.
    public let headers: HTTPHeaders
    /// An error for each item that was left out.
    public let skipped: [MappingError]
  }

  /// Every page, even an empty one, with its headers.
  ///
  /// With `skippingBadItems`, an item that does not fit is reported in its page and ends nothing.
  public func withHeaders(skippingBadItems: Bool = false) -> WithHeaders {
    var pages = self
    pages.skipsBadItems = skippingBadItems
    return WithHeaders(pages: pages)
  }

  /// The pages of a list, each with its headers.
  public struct WithHeaders: AsyncSequence, Sendable {
    fileprivate let pages: Pages

    /// Starts from the first page.
    public func makeAsyncIterator() -> Iterator { Iterator(pages: pages.makeAsyncIterator()) }

    /// Fetches the pages in turn.
    public struct Iterator: AsyncIteratorProtocol {
      fileprivate var pages: Pages.Iterator

      /// The next page, or nil after the last.
      public mutating func next() async throws -> Page? { try await pages.nextPage() }
    }
  }

  /// No body and a null are no items. So is a missing key, but on the first page that is more
  /// likely a wrong key path.
  private func page(of response: HTTPResponse, _ json: JSONNode, isFirst: Bool) throws -> Page {
    func read<List: Decodable>(_ type: List.Type) throws -> List? {
      if isFirst, json.kind != .null {
        _ = try client.mapper.decode(Anything.self, from: json, at: keyPath)
      }
      return try client.mapper.decode(List?.self, from: json, at: keyPath)
    }
    let list = try skipsBadItems ? read(Lossy<Item>.self) : read([Item].self).map(Lossy.init)
    return Page(
      items: list?.elements ?? [], headers: response.headers, skipped: list?.skipped ?? [])
  }

  private struct Anything: Decodable {
    init(from decoder: any Decoder) {}
  }

  /// The link or parameter value for the next page, if there is one.
  private func pointer(
    after request: HTTPRequest, _ response: HTTPResponse, _ json: JSONNode, count: Int
  ) throws -> String? {
    func increased(_ parameter: String, from first: Int, by step: Int) -> String? {
      let current = request.query[parameter].flatMap { Int($0) } ?? first
      return count == 0 ? nil : String(current &+ step)
    }
    switch pagination {
    case .linkHeader:
      return response.headers["Link"].flatMap(Self.nextLink)
    case .link(let path), .cursor(let path, _):
      let text = try Mapper(coercion: .lenient).decode(String?.self, from: json, at: path)
      return text == "" ? nil : text
    case .pageNumber(let parameter):
      return increased(parameter, from: 1, by: 1)
    case .offset(let parameter):
      return increased(parameter, from: 0, by: count)
    }
  }

  private mutating func advance(from current: HTTPRequest, at url: URL, to pointer: String) throws {
    var next = current
    switch pagination {
    case .cursor(_, let parameter), .pageNumber(let parameter), .offset(let parameter):
      next.query[parameter] = pointer
    case .linkHeader, .link:
      guard let target = URL(string: pointer, relativeTo: url)?.absoluteURL,
        target.origin == url.origin
      else { throw client.failure(.invalidResponse, "the next page is on another origin", current) }
      (client.baseURL, next.path, next.query) = (target, "", [:])
    }
    request = next
  }

  /// Reads `<a>; rel="prev", <b>; rel="next"`.
  private static func nextLink(in header: String) -> String? {
    for link in header.split(separator: "<") {
      let target = link.prefix { $0 != ">" }
      let relation = link[target.endIndex...].lowercased().split(separator: ";")
        .map { $0.split { " \t=\",".contains($0) } }.first { $0.first == "rel" }
      if relation?.contains("next") == true { return String(target) }
    }
    return nil
  }
}

extension Pages.Page: Sendable where Item: Sendable {}

extension Client {
  /// The pages of a list whose items are at `keyPath` in each answer.
  public func pages<Item: Decodable & SendableMetatype>(
    of type: Item.Type = Item.self, _ path: String, query: Query = [:], at keyPath: String? = nil,
    next pagination: Pagination = .linkHeader
  ) -> Pages<Item> {
    Pages(
      client: self, request: HTTPRequest(.get, path, query: query), keyPath: keyPath,
      pagination: pagination)
  }
}
