// swift-tools-version: 6.2
import PackageDescription

// offline.py builds this against the checkout, and against the last release.
let path = Context.environment["BEACON_PACKAGE"] ?? "../.."

let package = Package(
  name: "OfflineBenchmark",
  platforms: [.macOS(.v13)],
  dependencies: [.package(name: "BeaconRegistry", path: path)],
  targets: [
    .executableTarget(
      name: "OfflineBenchmark",
      dependencies: [.product(name: "BeaconClient", package: "BeaconRegistry")], path: "Sources")
  ]
)
