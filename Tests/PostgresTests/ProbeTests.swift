import Foundation
import Postgres
import TestSupport
import Testing

@Suite struct ProbeTests {
  /// The number of the process that answered.
  private func ask(_ probe: Probe) async throws -> Int32? {
    let rows = await probe.ask { socket in
      var request = pollfd(fd: socket, events: Int16(POLLIN), revents: 0)
      while poll(&request, 1, 0) == 0 { try? await Task.sleep(for: .milliseconds(1)) }
      return true
    }
    return try rows?[0].get(0)
  }

  private func connected(_ probe: Probe) async throws -> Int32 {
    try await eventually {
      probe.connect()
      return try await ask(probe) != nil
    }
    return try #require(try await ask(probe))
  }

  @Test func givesUpALostOrSilentConnectionAndMakesAnother() async throws {
    let pool = try await Pool.empty()
    let probe = Probe(beside: pool, statement: "SELECT pg_backend_pid()")
    #expect(try await ask(probe) == nil)

    let first = try await connected(probe)
    #expect(try await ask(probe) == first)
    #expect(try await pool.value("SELECT pg_terminate_backend(\(first), 60000)"))
    #expect(try await ask(probe) == nil)

    // The answer to a question that was given up must not pass for the next one's.
    let second = try await connected(probe)
    #expect(await probe.ask { _ in false } == nil)
    #expect(try await ask(probe) == nil)
    #expect(try await ![first, second].contains(connected(probe)))

    probe.close()
    #expect(try await ask(probe) == nil)
    await pool.close()
  }
}
