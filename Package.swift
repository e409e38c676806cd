// swift-tools-version: 6.2
import PackageDescription

// Apps import these, so they use no C library and nothing that is Linux-only.
let clientTargets: [Target] = [
  .target(name: "RestMapping"),
  .target(name: "RestRouting", dependencies: ["RestMapping"]),
  .target(name: "RestClient", dependencies: ["RestRouting"]),
  .target(name: "BeaconContract", dependencies: ["Positioning", "RestRouting"]),
  .target(name: "BeaconClient", dependencies: ["RestClient", "BeaconContract", "SpatialIndex"]),
]

// Those link these too, which are no libraries for apps.
let sharedTargets: [Target] = [.target(name: "Positioning"), .target(name: "SpatialIndex")]

#if arch(x86_64)
  // Thread Sanitizer crashes on jemalloc's thread, and on the locks that it takes before a fork.
  let allocator: [LinkerSetting] =
    Context.environment["BEACON_SANITIZED"] == nil ? [.linkedLibrary("jemalloc")] : []
#else
  let allocator: [LinkerSetting] = []
#endif

let systemTargets: [Target] = [
  .target(name: "CAllocator", publicHeadersPath: ".", linkerSettings: allocator),
  .systemLibrary(name: "CArchive", pkgConfig: "libarchive", providers: [.apt(["libarchive-dev"])]),
  .systemLibrary(name: "CCurl", pkgConfig: "libcurl", providers: [.apt(["libcurl4-openssl-dev"])]),
  .systemLibrary(name: "CExpat", pkgConfig: "expat", providers: [.apt(["libexpat1-dev"])]),
  .systemLibrary(name: "CLibPQ", pkgConfig: "libpq", providers: [.apt(["libpq-dev"])]),
  .systemLibrary(
    name: "CMicroHTTPD", pkgConfig: "libmicrohttpd", providers: [.apt(["libmicrohttpd-dev"])]),
  .systemLibrary(name: "CLinux"),
  .systemLibrary(
    name: "CMosquitto", pkgConfig: "libmosquitto", providers: [.apt(["libmosquitto-dev"])]),
  .systemLibrary(name: "CPNG", pkgConfig: "libpng", providers: [.apt(["libpng-dev"])]),
  .systemLibrary(name: "CPrefetch"),
  .systemLibrary(
    name: "CTurboJPEG", pkgConfig: "libturbojpeg", providers: [.apt(["libturbojpeg0-dev"])]),
  .systemLibrary(name: "CSodium", pkgConfig: "libsodium", providers: [.apt(["libsodium-dev"])]),
  .systemLibrary(name: "CZlib", pkgConfig: "zlib", providers: [.apt(["zlib1g-dev"])]),
]

let serverTargets: [Target] = [
  .target(name: "Gzip", dependencies: ["CZlib"]),
  .target(name: "HTTPServer", dependencies: ["CLinux", "CMicroHTTPD", "Gzip", "RestRouting"]),
  .target(name: "Postgres", dependencies: ["CLibPQ"]),
  .target(name: "PostgresTools", dependencies: ["CLinux", "Postgres"]),
  .target(name: "PlanImage", dependencies: ["CExpat", "CPNG", "CTurboJPEG"]),
  .target(name: "Webhooks", dependencies: ["CCurl", "CSodium"]),
  .target(name: "MapPage", exclude: ["tsconfig.json", "types"], plugins: ["EmbedFiles"]),
  .target(name: "MigrationFiles", path: "sql", plugins: ["EmbedFiles"]),
  .target(
    name: "BeaconRegistry",
    dependencies: [
      "BeaconContract", "CPrefetch", "CSodium", "MigrationFiles", "Positioning", "Postgres",
      "PostgresTools", "SpatialIndex",
    ]),
  .target(
    name: "BeaconServer",
    dependencies: [
      "BeaconFiles", "BeaconRegistry", "HTTPServer", "PlanImage", "MapPage", "Webhooks",
    ]),
  .executableTarget(
    name: "beacond", dependencies: ["Arguments", "BeaconServer", "CAllocator", "LocalFiles"]),
]

let commandTargets: [Target] = [
  .target(name: "Arguments"),
  .target(name: "CurlTransport", dependencies: ["CCurl", "RestClient"]),
  .target(name: "LocalFiles"),
  .target(name: "BeaconFiles", dependencies: ["BeaconContract", "CArchive", "CExpat", "Gzip"]),
  .target(name: "MQTT", dependencies: ["CMosquitto"]),
  .target(name: "Thinning", dependencies: ["BeaconContract"]),
  .executableTarget(
    name: "beacon",
    dependencies: [
      "Arguments", "BeaconClient", "BeaconFiles", "CurlTransport", "LocalFiles", "MQTT", "Thinning",
    ]),
]

let testedModules = [
  "Arguments", "BeaconContract", "BeaconFiles", "Gzip", "HTTPServer", "LocalFiles",
  "Positioning", "RestMapping", "RestRouting", "SpatialIndex", "Webhooks",
]

let testTargets: [Target] =
  testedModules.map { module in
    .testTarget(name: "\(module)Tests", dependencies: [.target(name: module), "TestSupport"])
  } + [
    .target(name: "TestSupport", path: "Tests/TestSupport"),
    .target(
      name: "TestDatabase", dependencies: ["PostgresTools", "TestSupport"],
      path: "Tests/TestDatabase"),
    .testTarget(name: "RestClientTests", dependencies: ["CurlTransport", "TestSupport"]),
    .testTarget(name: "ThinningTests", dependencies: ["Positioning", "TestSupport", "Thinning"]),
    .testTarget(name: "PostgresTests", dependencies: ["TestDatabase"]),
    .testTarget(name: "BeaconServerTests", dependencies: ["BeaconServer", "TestDatabase"]),
    .testTarget(name: "BeaconRegistryTests", dependencies: ["BeaconRegistry", "TestDatabase"]),
    .target(
      name: "TestServer", dependencies: ["RestMapping", "TestDatabase"], path: "Tests/TestServer"),
    .testTarget(name: "ServerTests", dependencies: ["BeaconContract", "Gzip", "TestServer"]),
    .testTarget(name: "BeaconClientTests", dependencies: ["BeaconClient", "TestServer"]),
    .target(
      name: "Fuzzing", dependencies: ["BeaconClient", "BeaconFiles", "Positioning", "TestSupport"],
      path: "Tests/Fuzzing", exclude: ["Inputs"]),
    .testTarget(name: "FuzzingTests", dependencies: ["Fuzzing"]),
    .executableTarget(
      name: "beacon-integration", dependencies: ["BeaconClient"], path: "Tests/Integration"),
    .testTarget(name: "CommandTests", dependencies: ["TestServer"]),
    .executableTarget(
      name: "MappingBenchmark", dependencies: ["RestMapping"], path: "Benchmarks/Mapping"),
  ]

let package = Package(
  name: "BeaconRegistry",
  platforms: [.iOS(.v16), .macOS(.v13)],
  products: clientTargets.map { .library(name: $0.name, targets: [$0.name]) } + [
    .executable(name: "beacond", targets: ["beacond"]),
    .executable(name: "beacon", targets: ["beacon"]),
  ],
  targets: clientTargets + sharedTargets + systemTargets + serverTargets + commandTargets
    + testTargets
    + [.plugin(name: "EmbedFiles", capability: .buildTool())]
)

// The Makefile makes warnings errors. Xcode cannot build a dependency whose manifest does.
for target in package.targets where ![.system, .plugin].contains(target.type) {
  target.swiftSettings = [
    .enableUpcomingFeature("ExistentialAny"),
    .enableUpcomingFeature("InternalImportsByDefault"),
    .enableUpcomingFeature("MemberImportVisibility"),
  ]
}

// Otherwise each async call in a request looks up its task's executor again.
for target in serverTargets {
  target.swiftSettings?.append(.enableUpcomingFeature("NonisolatedNonsendingByDefault"))
}
