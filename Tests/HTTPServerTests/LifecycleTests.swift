import Foundation
import HTTPServer
import RestRouting
import TestSupport
import Testing

@Suite struct LifecycleTests {
  /// What a shell script prints.
  private func shell(_ script: String) async throws -> String {
    try await RunningProgram(URL(filePath: "/bin/sh"), ["-c", script]).finished().output
  }

  private func refusal(of configuration: Server.Configuration) -> String? {
    do {
      _ = try Server(configuration: configuration) { _ in Response() }
      return nil
    } catch {
      return "\(error)"
    }
  }

  @Test func aFailureToStartIsOneClearLine() async throws {
    let server = try Server(configuration: .init(host: "localhost")) { _ in Response() }
    #expect(
      refusal(of: .init(port: server.port))
        == "cannot listen on 127.0.0.1 port \(server.port): the port is already in use")
    #expect(refusal(of: .init(port: 65_536))?.contains("0 to 65535") == true)
    #expect(refusal(of: .init(tls: .init(certificate: "a", key: "b")))?.contains("PEM") == true)
    await server.stop(grace: .zero)
  }

  @Test func stoppingFinishesRequestsInFlightAndRefusesNewOnes() async throws {
    let (started, release) = (Counter(), Counter())
    let server = try Server.start { _ in
      started.add()
      try? await eventually { release.value > 0 }
      return Response(text: "done")
    }
    let (busy, idle) = (try await server.connect(sending: get), try await server.connect())
    try await eventually { started.value == 1 }
    async let stopped: Void = server.stop(grace: .seconds(3_600))
    try await eventually { (try? await server.connect()) == nil }
    release.add()
    let reply = try await busy.readReply()
    #expect(reply.text == "done" && reply.headers["connection"] == "close")
    await stopped
    try await idle.waitUntilDropped()
  }

  @Test func stoppingCutsOffWhatOutlastsTheGrace() async throws {
    let (started, ended) = (Counter(), Counter())
    let server = try Server.start { request in
      started.add()
      if request.method == .post { try? await Task.sleep(for: .seconds(3_600)) }
      return Response(
        body: .stream { _ in
          try? await Task.sleep(for: .seconds(3_600))
          ended.add()
        })
    }
    var clients: [RawConnection] = []
    for request in [get, post(), post("Content-Length: 999999")] {
      clients.append(try await server.connect(sending: request))
    }
    try await eventually { started.value == 3 }
    await server.stop(grace: .milliseconds(50))
    for client in clients { #expect((try? await client.readReply()) == nil) }
    try await eventually { ended.value == 3 }
  }

  @Test func childrenInheritNoSocket() async throws {
    let server = try Server.start { _ in Response() }
    let client = try await server.connect(sending: get)
    _ = try await client.readReply()
    var inheritable: [Bool] = []
    for name in try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd") {
      var address = sockaddr()
      var length = socklen_t(MemoryLayout<sockaddr>.size)
      guard let descriptor = Int32(name), getsockname(descriptor, &address, &length) == 0,
        address.sa_family == AF_INET,
        unsafeBitCast(address, to: sockaddr_in.self).sin_port.bigEndian == server.port
      else { continue }
      inheritable.append(fcntl(descriptor, F_GETFD) & FD_CLOEXEC == 0)
    }
    #expect(inheritable == [false, false], "the listener and the accepted connection")
    await client.close()
    await server.stop(grace: .zero)
  }

  @Test func speaksTLS() async throws {
    let directory = try TemporaryDirectory()
    let (certificate, key) = (directory["certificate.pem"], directory["key.pem"])
    _ = try await shell(
      """
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
      -addext subjectAltName=IP:127.0.0.1 -out \(certificate.path) -keyout \(key.path) 2>&1
      """)
    let tls = try Server.TLS(
      certificate: String(contentsOf: certificate, encoding: .utf8),
      key: String(contentsOf: key, encoding: .utf8))
    let server = try Server(
      configuration: .init(tls: tls), handler: echo(limit: 1 << 20, after: .milliseconds(20)))
    let curl =
      "curl -sS --noproxy '*' --cacert \(certificate.path) https://127.0.0.1:\(server.port)"
    for count in [1, 50_000] {
      let reply = try await shell("seq \(count) | \(curl) --data-binary @-")
      #expect(reply == (1...count).map { "\($0)\n" }.joined())
    }
    await server.stop(grace: .zero)
    withExtendedLifetime(directory) {}
  }
}
