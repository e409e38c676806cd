// swift-tools-version: 6.2
import PackageDescription

// An app's view of the package. scripts/check-consumer.sh builds and runs it.
let registry = Context.environment["BEACON_GIT_URL"] ?? "set BEACON_GIT_URL"

let package = Package(
  name: "Consumer",
  platforms: [.macOS(.v13)],
  dependencies: [.package(url: registry, from: "0.1.0")],
  targets: [
    .executableTarget(
      name: "GeoCouchExample",
      dependencies: [.product(name: "RestClient", package: "BeaconRegistry")]),
    .executableTarget(
      name: "IndoorWalk", dependencies: [.product(name: "BeaconClient", package: "BeaconRegistry")]),
    .executableTarget(
      name: "GuideSamples",
      dependencies: [.product(name: "BeaconClient", package: "BeaconRegistry")]),
  ]
)
