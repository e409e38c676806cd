import Foundation
import HTTPServer
import TestSupport
import Testing

@Suite struct IdleTaskTests {
  private let limits = Server.Limits.with { $0.halfCloseGrace = .milliseconds(100) }

  @Test func aLaterRequestIsCancelledButNotTheOneAfterIt() async throws {
    let server = try Server.start(limits: limits) { request in
      if request.target == "/wait" { try? await Task.sleep(for: .seconds(3_600)) }
      return Response(text: "\(Task.isCancelled)")
    }
    let targets = ["/", "/wait", "/"]
    let client = try await server.connect(
      sending: targets.map { "GET \($0) HTTP/1.1\r\nHost: a\r\n\r\n" }.joined())
    #expect(try await client.readReply().text == "false")
    await client.halfClose()
    #expect(try await client.readReply().text == "true")
    #expect(try await client.readReply().text == "false")
    await server.stop(grace: .zero)
  }

  @Test(arguments: [false, true])
  func nothingOfARequestOutlastsItsConnection(isStopped: Bool) async throws {
    let (requests, report) = AsyncStream<@Sendable () -> Bool>.makeStream()
    let server = try Server.start { request in
      report.yield { [weak request] in request == nil }
      return Response()
    }
    let client = try await server.connect()
    for _ in 0..<3 { #expect(try await client.request("GET", "/").status == 200) }
    if isStopped { await server.stop(grace: .zero) } else { await client.close() }
    for await isFreed in requests.prefix(3) { try await eventually { isFreed() } }
    await server.stop(grace: .zero)
  }
}
