import TestServer
import Testing

@Suite struct ReportTests {
  @Test func aReportedSightingIsCounted() async throws {
    let server = try await TestServer.start()
    let report = try await server.beacon(
      "report", "--uuid", "b9407f30-f5f8-466e-aff9-25556b57fe6d", "--major", "1", "--minor", "2",
      "--lat", "45.25", "--lon", "21.01")
    #expect(report.status == 0)
    #expect(try await server.beacon("query", "--count").output == "1\n")
  }
}
