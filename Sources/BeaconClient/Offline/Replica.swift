import Foundation

/// The registry's beacons as of one sequence number, and their form in an offline copy's file.
struct Replica: Sendable {
  /// The file's members, apart from `rows`.
  private struct Header: Codable {
    enum CodingKeys: String, CodingKey {
      case version, epoch
      case box = "bbox"
      case updateSeq = "update_seq"
      case syncedAt = "synced_at"
    }

    var version = currentVersion
    let box: BoundingBox?
    let epoch: String?
    let updateSeq: Int
    let syncedAt: Date?
  }

  private static let currentVersion = 1

  let box: BoundingBox?
  private(set) var beacons: [BeaconID: Beacon] = [:]
  private(set) var updateSeq = 0
  private(set) var syncedAt: Date?
  private var epoch: String?

  init(box: BoundingBox?) {
    self.box = box
  }

  /// Nil if there is no file. A damaged one throws `MappingError`.
  init?(reading file: DurableFile) throws {
    guard let data = try file.read() else { return nil }
    let json = try JSONNode(parsing: data, maxDepth: Mapper.maxDepth)
    let version = try Mapper().decode(Int.self, from: json, at: "version")
    guard version <= Self.currentVersion else {
      throw StorageError(file: file.url, reason: "format \(version) needs a later version")
    }
    let header = try Mapper().decode(Header.self, from: json)
    (box, epoch) = (header.box, header.epoch)
    (updateSeq, syncedAt) = (header.updateSeq, header.syncedAt)
    let rows = try Mapper().decode([Beacon].self, from: json, at: "rows")
    beacons = Dictionary(rows.lazy.map { ($0.id, $0) }) { $1 }
  }

  func write(to file: DurableFile) throws {
    let mapper = Mapper()
    let header = Header(box: box, epoch: epoch, updateSeq: updateSeq, syncedAt: syncedAt)
    var data = try mapper.encode(header).dropLast() + #","rows":["#.utf8
    // Row by row, because encoding the list at once takes many times its size in memory.
    for (index, id) in beacons.keys.sorted().enumerated() {
      data += (index == 0 ? "\n" : ",\n").utf8
      data += try mapper.encode(beacons[id])
    }
    data += "\n]}".utf8
    try file.write(data)
  }

  func sorted(matching filter: BeaconFilter) -> [Beacon] {
    beacons.values.lazy.filter(filter.matches).map(\.id).sorted().compactMap { beacons[$0] }
  }

  /// Applies pages of changes until there are no more. If it throws, it keeps those applied.
  mutating func catchUp(
    with client: BeaconClient, wait: Duration?, noting update: inout OfflineCopy.Update
  ) async throws {
    var wait = syncedAt == nil ? nil : wait
    while true {
      let page = try await client.changes(since: updateSeq, epoch: epoch, box: box, wait: wait)
      if page.reset {
        self = Replica(box: box)
        update.wasReset = true
      }
      guard page.updateSeq > updateSeq || !page.more else {
        throw ClientError(.invalidResponse, "the changes promise more but get no further")
      }
      for id in page.removed { beacons[id] = nil }
      for beacon in page.rows { beacons[beacon.id] = beacon }
      (updateSeq, epoch, wait) = (page.updateSeq, page.epoch, nil)
      if !page.more { break }
    }
    syncedAt = Date()
  }
}
