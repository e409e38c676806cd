import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct SightingTests {
  @Test func aSightingBecomesARowInTheVeryNextQuery() async throws {
    let server = try await TestServer.shared()
    for minor in 0..<20 {
      let sighting = #"""
        {"uuid":"B9407F30F5F8466EAFF925556B57FE6D","major":41264,"minor":\#(minor),
         "latitude":45.25,"longitude":21.0122}
        """#
      try await server.send("POST", "/v1/sightings", #"{"sightings":[\#(sighting)]}"#)
      let found = try await server.get("/places/_design/main/_spatial/points?bbox=21,45,22,46")
      #expect(found["rows"]?.array?.count == minor + 1)
      #expect(found["rows"]?[0]?["value"]?["name"] == "estimote")
    }
  }
}
