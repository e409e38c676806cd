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
      while let request = rest.request {
        rest.request = nil
        let client = rest.client
        let url = try client.preparing(request) { try request.url(below: client.baseURL) }
        guard visited.insert(url).inserted else {
          throw client.failure(.invalidResponse, "the pages lead round in a circle", request)
        }
        let (items, next) = try await client.fetch(request) { response in
          let json = try client.coding.json(of: response)
          let items = try client.mapper.decode([Item].self, from: json, at: rest.keyPath)
          return (items, try rest.pointer(after: request, response, json, count: items.count))
        }
        if let next { try rest.advance(from: request, at: url, to: next) }
        if !items.isEmpty { return items }
      }
      return nil
    }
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
