import Arguments
import BeaconClient
import Foundation

/// A beacon's identity, whole or in its three parts.
struct IdentityOptions: OptionGroup {
  @Argument("ID", "The beacon as uuid:major:minor, in place of the three options.")
  var whole: BeaconID?
  @Option("uuid", "The beacon's proximity UUID.") var uuid: UUID?
  @Option("major", "Its major.") var major: UInt16?
  @Option("minor", "Its minor.") var minor: UInt16?

  func id() throws(UsageError) -> BeaconID {
    let parts = [("--uuid", uuid != nil), ("--major", major != nil), ("--minor", minor != nil)]
    if let whole {
      guard let extra = parts.first(where: \.1) else { return whole }
      throw UsageError("give either ID or \(extra.0), not both")
    }
    if let uuid, let major, let minor { return BeaconID(uuid: uuid, major: major, minor: minor) }
    let missing = parts.filter { !$0.1 }.map(\.0)
    throw UsageError(
      missing.count == parts.count
        ? "name the beacon, as uuid:major:minor or with --uuid, --major and --minor"
        : "\(missing.joined(separator: " and ")) \(missing.count == 1 ? "is" : "are") missing")
  }
}
