import BeaconClient
import Foundation

/// Checks a running registry from outside, through the client library and the `beacon` on the PATH.
///
/// It is a plain program, so that it runs against any deployment without a test runner.
@main
enum Suite {
  static func main() async {
    let environment = ProcessInfo.processInfo.environment
    guard let url = environment["BEACON_URL"].flatMap(URL.init(string:)), url.host() != nil,
      let key = environment["BEACON_KEY"], !key.isEmpty
    else {
      say("Set BEACON_URL to a registry's address, and BEACON_KEY to an admin key.")
      exit(2)
    }
    let checks = Check.ofClient + Check.ofCommand
    var failures = 0
    for check in checks {
      do {
        try await Site.with(url: url, key: key, check.run)
        say("ok      \(check.name)")
      } catch {
        failures += 1
        say("FAILED  \(check.name): \(error)")
      }
    }
    say("\(checks.count - failures) passed, \(failures) failed")
    exit(failures == 0 ? 0 : 1)
  }

  private static func say(_ line: String) {
    FileHandle.standardOutput.write(Data("\(line)\n".utf8))
  }
}
