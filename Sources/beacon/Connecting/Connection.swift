import Arguments
import BeaconClient
import Foundation

/// The registry that a command was pointed at.
struct Connection {
  let url: URL
  let key: String?

  var client: BeaconClient { BeaconClient(url, key: key) }

  /// The error as one line that says what to do about it, where that is known.
  func explaining(_ error: any Error) -> any Error {
    let advice = (error as? APIError).map(advice) ?? (error as? ClientError).flatMap(advice)
    return advice.map(CommandFailure.init) ?? error
  }

  private func advice(on error: APIError) -> String {
    switch error.status {
    case 401 where key == nil:
      "\(url) needs a key for this: give --key, set BEACON_KEY or use --profile"
    case 401:
      "\(url) does not accept the key: check --key, BEACON_KEY or the profile"
    case 403:
      "\(error.reason); an admin makes keys with 'beacon keys create'"
    case 500...:
      "\(url) failed with status \(error.status): \(error.reason)"
    default:
      error.reason
    }
  }

  private func advice(on error: ClientError) -> String? {
    switch error.kind {
    case .unreachable:
      let cause = error.reason.replacingOccurrences(of: "cannot reach the server: ", with: "")
      return "cannot reach \(url) (\(cause)): start it with 'beacond serve', "
        + "or name another with --url or BEACON_URL"
    case .mapping:
      return "\(url) does not answer as a registry does (\(error.reason))"
    default:
      return nil
    }
  }
}
