import Arguments
import BeaconClient
import CurlTransport
import Foundation
import LocalFiles

/// The registry that a command was pointed at.
struct Connection {
  let url: URL
  let key: String?

  var client: BeaconClient { client(through: []) }

  func client(through middleware: [any Middleware]) -> BeaconClient {
    var client = BeaconClient(url, key: key, middleware: middleware + [Warnings.shared])
    client.http.transport = CurlTransport.shared
    return client
  }

  /// The error as one line that says what to do about it, where that is known.
  func explaining(_ error: any Error) -> any Error {
    let advice = (error as? APIError).map(advice) ?? (error as? ClientError).flatMap(advice)
    return advice.map(CommandFailure.init) ?? error
  }

  /// Like `explaining`, but tells a missing beacon from an address that leads to no registry.
  func diagnosing(_ error: any Error) async -> any Error {
    func isMiss(_ error: any Error) -> Bool {
      [400, 404, 405].contains((error as? APIError)?.status)
    }
    guard isMiss(error) else { return explaining(error) }
    do {
      _ = try await client.count(BeaconFilter(uuid: UUID()))
    } catch let probe where isMiss(probe) {
      let hint = url.path.isEmpty ? "another program has that port" : "try it without \(url.path)"
      return CommandFailure("there is no registry at \(url): \(hint)")
    } catch {}
    return explaining(error)
  }

  /// Where the user has a server, if this address is on the same machine and has none.
  private var neighbouringPort: Int? {
    guard ["127.0.0.1", "localhost"].contains(url.host) else { return nil }
    let ports = RunningServer.ports()
    return ports.contains { $0 == url.port } ? nil : ports.min()
  }

  private func advice(on error: APIError) -> String {
    switch error.status {
    case 401 where key == nil:
      "\(url) needs a key for this: give --key, set BEACON_KEY or use --profile"
    case 401:
      "\(url) does not accept the key: check --key, BEACON_KEY or the profile"
    case 403:
      error.reason.replacing(/\.$/, with: "") + "; an admin makes keys with 'beacon keys create'"
    case 500...:
      "\(url) failed with status \(error.status): \(error.reason)"
    case _ where error.name == "unknown":
      "\(url) does not answer as a registry does (status \(error.status))"
    default:
      error.reason
    }
  }

  private func advice(on error: ClientError) -> String? {
    switch error.kind {
    case .unreachable:
      let cause = error.reason.replacing(/^cannot reach the server: (Failed .*? ms: )?/, with: "")
      if cause.contains("SSL") { return "cannot make a secure connection to \(url): \(cause)" }
      return "cannot reach \(url) (\(cause)): start it with 'beacond serve', "
        + "or name another with --url or BEACON_URL"
        + (neighbouringPort.map { " (one of yours is on port \($0))" } ?? "")
    case .timedOut:
      return "\(url) is not answering (\(error.reason))"
    case .mapping:
      return "\(url) does not answer as a registry does (\(error.reason))"
    default:
      return nil
    }
  }
}

/// Prints each of the registry's warnings once.
private actor Warnings: Middleware {
  static let shared = Warnings()

  private var printed: Set<String> = []

  nonisolated func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws
    -> HTTPResponse
  {
    let response = try await next(request)
    if let text = response.headers["Warning"]?.wholeMatch(of: /299 - "(.*)"/)?.1 {
      await print(String(text))
    }
    return response
  }

  private func print(_ text: String) {
    if printed.insert(text).inserted { Output.error.note(text) }
  }
}
