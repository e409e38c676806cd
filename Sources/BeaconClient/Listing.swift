/// A list that the server sends in pages. Each page is fetched when its first item is asked for.
public struct Listing<Item: Sendable>: AsyncSequence, Sendable {
  /// Gets the page that a link leads to, or the first for nil.
  let page: @Sendable (_ link: String?) async throws -> (items: [Item], next: String?)

  /// Starts from the first item.
  public func makeAsyncIterator() -> Iterator { Iterator(listing: self) }

  /// Fetches every item.
  public func all() async throws -> [Item] {
    try await reduce(into: []) { $0.append($1) }
  }

  /// Fetches the items in turn.
  public struct Iterator: AsyncIteratorProtocol {
    private let listing: Listing
    private var items: ArraySlice<Item> = []
    private var link: String?
    private var hasMorePages = true

    fileprivate init(listing: Listing) {
      self.listing = listing
    }

    /// The next item, or nil after the last.
    public mutating func next() async throws -> Item? {
      while items.isEmpty, hasMorePages {
        let page = try await listing.page(link)
        (items, link, hasMorePages) = (page.items[...], page.next, page.next != nil)
      }
      return items.popFirst()
    }
  }
}

extension Endpoint {
  /// The request for the page that a reply's `next` names, or for the first if there is none.
  ///
  /// Only the link's query is taken, since a proxy may serve the registry below another path.
  func request(_ input: Input, page link: String?) throws -> HTTPRequest {
    var request = request(input)
    guard let link else { return request }
    guard let target = RequestTarget(link), target.query[.after] != nil else {
      throw ClientError(.invalidResponse, "the link to the next page does not say where it starts")
    }
    request.query = target.query
    return request
  }
}
