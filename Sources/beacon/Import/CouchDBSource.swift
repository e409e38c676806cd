import Arguments
import BeaconClient
import BeaconFiles
import CurlTransport
import Foundation

/// Pages through a live CouchDB database, and hands on its rows as JSON lines.
///
/// Only the reader's thread calls `nextChunk`, and it waits for each page, so no state is shared.
final class CouchDBSource: @unchecked Sendable {
  private static let pageRows = 500
  private static let notADatabase = FileError(
    "no CouchDB database is there; if this is a file, download it first")

  /// The URL without its credentials.
  let name: String
  private let client: Client
  private var lastID: String?
  private var hasEnded = false

  /// Nil for what is not a URL. The errors leave the text out, since it may hold a password.
  init?(_ text: String) throws(UsageError) {
    guard ["http://", "https://"].contains(where: text.lowercased().hasPrefix) else { return nil }
    guard var parts = URLComponents(string: text), parts.host?.isEmpty == false,
      parts.query == nil, parts.fragment == nil, !parts.path.contains("@"),
      !parts.path.split(separator: "/").isEmpty
    else {
      throw UsageError(
        "a database's URL must look like http://USER:PASSWORD@HOST:PORT/DATABASE, "
          + "with any / ? # or @ in the password percent-encoded")
    }
    let login: [any Middleware] =
      parts.user.map { [.basic(user: $0, password: parts.password ?? "")] } ?? []
    (parts.user, parts.password) = (nil, nil)
    guard let url = parts.url else { throw UsageError("the database's URL is not valid") }
    name = url.absoluteString
    client = Client(url, middleware: [.retry()] + login, transport: CurlTransport.shared)
  }

  @Sendable
  func nextChunk() throws -> [UInt8]? {
    hasEnded ? nil : try waitingOnReadersThread { try await self.nextPage() }
  }

  /// A server may give fewer rows than were asked for, so only a page with nothing new is the last.
  private func nextPage() async throws -> [UInt8] {
    let rows = try await rows(from: lastID)
    guard let last = rows.last, !isWhereLastPageEnded(last) else {
      guard rows.count < Self.pageRows else {
        throw FileError("the database gives the same page again")
      }
      hasEnded = true
      // Without a list, an empty database would be taken for an empty file.
      return Array("[]".utf8)
    }
    guard let id = last["id"]?.string else { throw Self.notADatabase }
    defer { lastID = id }
    return rows.filter { !isWhereLastPageEnded($0) }.reduce(into: []) { chunk, row in
      row.appendCompact(to: &chunk)
      chunk.append(UInt8(ascii: "\n"))
    }
  }

  /// CouchDB compares bytes, where Swift would take two spellings of an accent as one.
  private func isWhereLastPageEnded(_ row: JSONNode) -> Bool {
    guard let lastID else { return false }
    return row["id"]?.string?.utf8.elementsEqual(lastID.utf8) == true
  }

  private func rows(from start: String?) async throws -> [JSONNode] {
    var query: Query = ["include_docs": "true", "limit": "\(Self.pageRows)"]
    if let start { query.append("startkey", JSONValue.string(start).description) }
    let response: HTTPResponse
    do {
      response = try await client.send(HTTPRequest(.get, "_all_docs", query: query))
    } catch let error as ClientError {
      throw FileError(error.reason)
    }
    if [401, 403].contains(response.status) {
      throw FileError(
        "the database refused access (\(response.status)); its URL takes USER:PASSWORD@ before the host"
      )
    }
    guard response.isSuccess || response.status == 404 else {
      throw FileError("the database answered with status \(response.status)")
    }
    guard let rows = (try? JSONNode(parsing: response.body, maxDepth: 512))?["rows"],
      rows.kind == .array
    else { throw Self.notADatabase }
    return Array(rows.elements)
  }
}
