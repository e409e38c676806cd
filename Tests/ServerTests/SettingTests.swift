import Foundation
import TestServer
import TestSupport
import Testing

@Suite struct SettingTests {
  @Test(arguments: [
    ("port", "70000"), ("port", "many"), ("threads", "0"), ("admin-key", "short"),
    ("keep-sightings", "1e9"), ("rate-limit", "0"), ("tile-url", "https://tiles.test/"),
    ("public-url", "beacons"), ("cors-origin", "app"), ("tls-cert", "alone"), ("tls-key", "alone"),
    ("keep-sightings", "0"), ("public-url", "ftp://beacons.test"),
    ("public-url", "https://beacons.test/?a"), ("cors-origin", "https://app.test/page"),
    ("cors-origin", "https://*.app.test"),
  ])
  func aWrongSettingIsNamedAsItWasGiven(name: String, value: String) async throws {
    let home = try TemporaryDirectory()
    let flag = "--\(name)"
    let variable = "BEACON_" + name.uppercased().replacing("-", with: "_")
    for (origin, flags, variables) in [
      (flag, [flag, value], [:]), (variable, [], [variable: value]),
    ] {
      let outcome = try await RunningProgram(
        RunningProgram.product("beacond"), ["serve"] + flags,
        environment: ["HOME": home.url.path, "BEACON_PORT": "0"].merging(variables) { $1 }
      ).finished()
      #expect(outcome.status == 2 && outcome.errors.contains(": \(origin) "))
    }
  }
}
