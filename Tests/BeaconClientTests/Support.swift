import BeaconClient
import Foundation
import TestServer

let fleetUUID = "b9407f30-f5f8-466e-aff9-25556b57fe6d"

func beaconID(_ minor: Int) throws -> BeaconID {
  try BeaconID(uuid: fleetUUID, major: 1, minor: minor)
}

func point(_ longitude: Double, _ latitude: Double) throws -> Coordinate {
  try Coordinate(longitude: longitude, latitude: latitude)
}

/// The same numbers give the same sighting.
func sighting(_ minor: Int, second: Int = 0) throws -> Sighting {
  try Sighting(
    beacon: beaconID(minor), coordinate: point(21, 45), rssi: -70,
    observedAt: Date(timeIntervalSince1970: 1_700_000_000 + Double(second)))
}

func surveyed(_ minor: Int, _ longitude: Double, _ latitude: Double) throws -> Registration {
  try Registration(id: beaconID(minor), edit: .init(coordinate: .set(point(longitude, latitude))))
}

extension TestServer {
  var client: BeaconClient { BeaconClient(url, key: adminKey) }

  /// A client whose every attempt passes through `step`, and is not repeated.
  func client(through step: @escaping Intercept.Step) -> BeaconClient {
    var client = client
    client.http.middleware = [Intercept(step: step), .bearer(adminKey)]
    return client
  }

  var offlineClient: BeaconClient { client { _, _ in throw ClientError(.unreachable, "offline") } }
}

struct Intercept: Middleware {
  typealias Step = @Sendable (HTTPRequest, Next) async throws -> HTTPResponse

  let step: Step

  func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws -> HTTPResponse
  {
    try await step(request, next)
  }
}

actor Counter {
  private var count = 0

  /// 1 the first time.
  func next() -> Int {
    count += 1
    return count
  }
}
