import Foundation

/// Something of ours that reads untrusted bytes. It may refuse them, but never trap or hang.
package enum Parser: String, CaseIterable, Sendable {
  case json, models, dates, urls, multipart, advertisements, gzip
  case files, workbooks, gateways, evidence, store, copy, outbox

  /// Throws if the input is refused, and traps if what was read from it breaks a rule.
  package func read(_ bytes: [UInt8]) async throws {
    let text = String(decoding: bytes, as: UTF8.self)
    switch self {
    case .json: try Wire.readJSON(bytes)
    case .models: try Wire.readModels(bytes)
    case .dates: try Wire.readDate(text)
    case .urls: try Wire.readTarget(text)
    case .multipart: try Wire.readMultipart(bytes)
    case .advertisements: try Wire.readAdvertisement(bytes, or: text)
    case .gzip: try Wire.readGzip(bytes)
    case .files: try Stored.readFile(bytes)
    case .workbooks: try Stored.readWorkbook(bytes)
    case .gateways: try Stored.readGatewayMessage(bytes)
    case .evidence: try Stored.readEvidence(bytes)
    case .store: try await Stored.readStore(bytes)
    case .copy: try await Stored.readOfflineCopy(bytes)
    case .outbox: try await Stored.readOutbox(bytes)
    }
  }
}

struct Refused: Error {}

/// Traps, which is how libFuzzer hears of a fault.
func require(_ condition: @autoclosure () throws -> Bool, _ rule: String) {
  if (try? condition()) != true { fatalError("broken: \(rule)") }
}

private let chosen = ProcessInfo.processInfo.environment["FUZZ_PARSER"].flatMap(Parser.init)

/// What libFuzzer calls with each input.
@_cdecl("LLVMFuzzerTestOneInput")
public func fuzz(_ start: UnsafePointer<UInt8>, _ count: Int) -> CInt {
  guard let chosen else { fatalError("FUZZ_PARSER must be one of \(Parser.allCases)") }
  let bytes = Array(UnsafeBufferPointer(start: start, count: count))
  let done = DispatchSemaphore(value: 0)
  // Most parsers never suspend, and so never leave this thread.
  Task.immediate {
    try? await chosen.read(bytes)
    done.signal()
  }
  done.wait()
  return 0
}
