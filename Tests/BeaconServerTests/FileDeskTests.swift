import BeaconContract
import BeaconFiles
import Foundation
import Gzip
import Testing

@testable import BeaconServer

@Suite struct FileDeskTests {
  private let fleet = Array("id,venue\n00112233-4455-6677-8899-aabbccddeeff:1:2,hall\n".utf8)

  private func refusal(of bytes: [UInt8], within bounds: FileDesk.Bounds) async -> String? {
    await #expect(throws: APIError.self) {
      try await FileDesk(bounds: bounds).read(bytes)
    }?.reason
  }

  @Test func aFileThatUnpacksToTooMuchIsRefusedThoughItHoldsNoRow() async {
    let blanks = Gzip.compress(fleet + [UInt8](repeating: 10, count: 2 << 20))
    let reason = await refusal(of: blanks, within: FileDesk.Bounds(unpackedBytes: 1 << 20))
    #expect(reason?.contains("unpacks to more than 1 MiB") == true)
  }

  @Test func aFileThatTakesTooLongIsRefused() async {
    let reason = await refusal(of: fleet, within: FileDesk.Bounds(seconds: 0))
    #expect(reason?.contains("takes more than 0 seconds") == true)
  }

  @Test func aBusyDeskRefusesUntilTheReaderHasStopped() async throws {
    let desk = FileDesk(bounds: FileDesk.Bounds(atOnce: 1))
    let (arrivals, arrival) = AsyncStream.makeStream(of: Void.self)
    let leave = DispatchSemaphore(value: 0)
    var stalling = ReadingOptions()
    stalling.venues = {
      arrival.finish()
      leave.wait()
      return []
    }
    let long = fleet + Array(repeating: fleet.dropFirst(9), count: 5_000).joined()
    let first = Task { [stalling] in try await desk.read(long, options: stalling) }
    for await _ in arrivals {}
    let refusal = await #expect(throws: Refusal.self) {
      try await desk.read(fleet)
    }
    #expect(refusal?.error.status == 429)

    first.cancel()
    leave.signal()
    await #expect(throws: CancellationError.self) { try await first.value }
    let contents = try await desk.read(fleet)
    #expect(contents.beacons.map(\.line) == [2])
  }
}
