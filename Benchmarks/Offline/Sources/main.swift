// Does one job with the public client, and prints its measurements as JSON.
import BeaconClient
import Foundation

actor Traffic: Middleware {
  private(set) var bytes = 0

  func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws -> HTTPResponse
  {
    let response = try await next(request)
    bytes += response.body.count
    return response
  }
}

func seconds(_ work: () async throws -> Void) async rethrows -> Double {
  try await ContinuousClock().measure(work) / .seconds(1)
}

func residentBytes() throws -> Double {
  let pages = try String(contentsOfFile: "/proc/self/statm", encoding: .utf8).split(separator: " ")
  return (Double(pages[1]) ?? 0) * Double(getpagesize())
}

let (job, file) = (CommandLine.arguments[1], URL(filePath: CommandLine.arguments[3]))
guard let url = URL(string: CommandLine.arguments[2]) else { fatalError("give the server's URL") }
let subject = CommandLine.arguments.dropFirst(4).first ?? ""
let traffic = Traffic()
let client = BeaconClient(url, middleware: [traffic])
var figures: [String: Double] = [:]

// Neither rival pays for the first connection.
_ = try await BeaconClient(url).count(BeaconFilter(box: BoundingBox("0,0,0,0")))
_ = try await client.count(BeaconFilter(box: BoundingBox("0,0,0,0")))
let bytesBefore = await traffic.bytes

switch job {
case "list":
  figures["seconds"] = try await seconds {
    figures["rows"] = try await Double(
      client.beacons(BeaconFilter(box: BoundingBox(subject))).all().count)
  }
case "sync":
  let copy = try OfflineCopy(file: file)
  figures["seconds"] = try await seconds {
    try await copy.sync(with: client, box: BoundingBox(subject))
  }
  figures["rows"] = await Double(copy.count)
case "search":
  let before = try residentBytes()
  let start = ContinuousClock.now
  let copy = try OfflineCopy(file: file)
  figures["opening"] = (ContinuousClock.now - start) / .seconds(1)
  figures["memory"] = try residentBytes() - before
  let centers = try await client.clusters(zoom: 3).clusters.prefix(20).map(\.center)
  var rounds = 0.0
  figures["seconds"] =
    await seconds {
      let end = ContinuousClock.now + .seconds(1)
      repeat {
        for center in centers { figures["rows"] = await Double(copy.nearest(to: center).count) }
        rounds += Double(centers.count)
      } while .now < end
    } / rounds
#if !RELEASED
  case "download":
    guard let source = URL(string: subject) else { fatalError("give the file's server") }
    try await Client(source).download("large", to: file)
    let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8)
    figures["memory"] = status.firstMatch(of: /VmHWM:\s*(\d+)/).flatMap { Double($0.1) }.map {
      $0 * 1024
    }
  case "walk":
    // Each line of standard input is a scan: its time, and then id/rssi/age/mac for each reading.
    let copy = try OfflineCopy(file: file)
    try await copy.sync(with: client, venue: subject)
    figures["download"] = await Double(traffic.bytes - bytesBefore)
    let tracker = LocationTracker(copy)
    var steps: [Double] = []
    while let words = readLine()?.split(separator: " ") {
      let heard = try words.dropFirst().map { word in
        let parts = word.components(separatedBy: "/")
        return try HeardBeacon(
          id: BeaconID(parsing: parts[0]), rssi: Int(parts[1]),
          age: .milliseconds(Int(parts[2]) ?? 0), mac: MACAddress(parts[3]))
      }
      let online = try await client.locate(heard)
      figures["answered", default: 0] += online == nil ? 0 : 1
      figures["differing", default: 0] += await copy.locate(heard) == online ? 0 : 1
      let fresh = heard.filter { $0.age ?? .zero <= .seconds(2) }
      let time = Date(timeIntervalSince1970: Double(words[0]) ?? 0)
      steps.append(await seconds { await tracker.hear(fresh, at: time) })
    }
    figures["step"] = steps.sorted()[steps.count / 2]
#endif
default: fatalError("no such job")
}
figures["bytes"] = await Double(traffic.bytes - bytesBefore)
print(String(decoding: try JSONEncoder().encode(figures), as: UTF8.self))
