import Foundation
import RestClient
import TestSupport
import Testing

struct StoreTests {
  struct Item: Codable, Identifiable, Equatable {
    let id: Int
    var name = ""
  }

  let folder: TemporaryDirectory
  var file: URL { folder["deep/items.json"] }

  init() throws {
    folder = try TemporaryDirectory()
  }

  @Test func modelsMergeByIDAndOutliveTheStore() async throws {
    let store = try Store<Item>(file: file)
    try await store.merge([Item(id: 2), Item(id: 1), Item(id: 3), Item(id: 2, name: "new")])
    try await store.remove([3])
    #expect(await store[2]?.name == "new")
    #expect(try await Store<Item>(file: file).all == [Item(id: 2, name: "new"), Item(id: 1)])
    #expect(
      try String(contentsOf: file, encoding: .utf8)
        == #"{"version":1,"models":[{"id":2,"name":"new"},{"id":1,"name":""}]}"#)
    #expect(
      try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int
        == 0o600)
  }

  @Test func theSeedIsReadOnlyWhenTheStoreIsNew() async throws {
    try Data(#"[{"id":1,"name":"seed"}]"#.utf8).write(to: folder["seed"])
    let store = try Store<Item>(file: file, seed: folder["seed"])
    #expect(await store.all == [Item(id: 1, name: "seed")])
    try await store.replaceAll(with: [])
    #expect(try await Store<Item>(file: file, seed: folder["missing"]).all == [])
  }

  @Test(arguments: ["", #"{"version":1,"models":[{"id""#, #"{"version":1,"models":[{"id":"a"}]}"#])
  func aDamagedFileIsSetAsideAndReported(contents: String) async throws {
    try DurableFile(file).write(Data(contents.utf8))
    let store = try Store(file: file, seed: [Item(id: 9)])
    #expect(try String(contentsOf: #require(store.damage).file, encoding: .utf8) == contents)
    #expect(await store.all == [Item(id: 9)])
    #expect(try Store<Item>(file: file).damage == nil)
  }

  @Test func aLaterFormatIsLeftAlone() throws {
    try DurableFile(file).write(Data(#"{"version":2}"#.utf8))
    #expect(throws: StorageError.self) { try Store<Item>(file: file) }
    #expect(try Data(contentsOf: file) == Data(#"{"version":2}"#.utf8))
  }

  @Test func aFailedWriteChangesNothing() async throws {
    let store = try Store(file: file, seed: [Item(id: 1)])
    try FileManager.default.removeItem(at: file)
    try FileManager.default.createDirectory(at: file, withIntermediateDirectories: false)
    await #expect(throws: StorageError.self) { try await store.merge([Item(id: 2)]) }
    #expect(await store.all == [Item(id: 1)])
    #expect(
      try FileManager.default.contentsOfDirectory(atPath: folder["deep"].path) == ["items.json"])
  }

  @Test func concurrentMergesAreAllKept() async throws {
    let store = try Store<Item>(file: file)
    try await withThrowingTaskGroup { group in
      for id in 0..<20 { group.addTask { try await store.merge([Item(id: id)]) } }
      try await group.waitForAll()
    }
    #expect(try await Store<Item>(file: file).all.map(\.id).sorted() == Array(0..<20))
  }

  @Test func aLazyValueKeepsTheKeyThatItMapsFrom() async throws {
    struct Rate: Codable, Mapped {
      let currency: String, rate: Double
      static let mapping = Mapping(CodingKeys.self, [.currency: "@key"])
    }
    struct Bank: Codable, Identifiable { let id: Int, rates: [String: Lazy<Rate>] }
    let json = Data(#"[{"id":1,"rates":{"CHF":{"rate":2}}}]"#.utf8)
    try await Store<Bank>(file: file).merge(Mapper().decode(from: json))
    #expect(try await Store<Bank>(file: file)[1]?.rates["CHF"]?.currency == "CHF")
  }

  static let fixtures = ProcessInfo.processInfo.environment["RESTKIT_FIXTURES"]

  @Test(.enabled(if: fixtures != nil)) func restKitsFamiliesMergeByIdentity() async throws {
    struct Child: Codable, Identifiable, Mapped {
      let id: Int
      static let mapping = Mapping(CodingKeys.self, [.id: "childID"])
    }
    struct Parent: Codable, Identifiable, Mapped {
      let id: Int, children: [Child]
      static let mapping = Mapping(CodingKeys.self, [.id: "parentID"])
    }
    let json = try Data(
      contentsOf: URL(filePath: "\(Self.fixtures ?? "")/parents_and_children.json"))
    let families = try Mapper().decode([Parent].self, from: json, at: "parents")
    let (parents, children) = (try Store<Parent>(file: file), try Store<Child>(file: folder["c"]))
    try await parents.merge(families)
    try await children.merge(families.flatMap(\.children))
    #expect(families.flatMap(\.children).count == 6)
    #expect(await [parents.all.count, children.all.count] == [2, 4])
  }

  @Test func computedPropertiesDatesAndLazyValuesSurvive() async throws {
    struct Team: Codable, Mapped, Equatable {
      var size: Int, teamName: String
      static let mapping = Mapping(CodingKeys.self, [.size: "members.@count"])
    }
    struct Row: Codable, Identifiable {
      let id: Int, eager: Team
      var lazy: Lazy<Team>, seen: Date?
    }
    var mapper = Mapper(keys: .snakeCase)
    mapper.lateMappings = MappingCounter()
    let team = #"{"members":[1,2],"team_name":"a"}"#
    let json = [1, 2].map { #"{"id":\#($0),"eager":\#(team),"lazy":\#(team)}"# }.joined(
      separator: ",")
    var rows = try mapper.decode([Row].self, from: Data("[\(json)]".utf8))
    try rows[1].lazy.update { $0.size = 5 }
    rows[1].seen = Date(timeIntervalSinceReferenceDate: 0.123456789)
    try await Store<Row>(file: file, mapper: mapper).merge(rows)

    let read = try await Store<Row>(file: file, mapper: mapper).all
    #expect(mapper.lateMappings?.count == 1 && !read[0].lazy.isMapped)
    #expect(read[0].eager == Team(size: 2, teamName: "a") && read[1].seen == rows[1].seen)
    #expect(try read.map { try $0.lazy.size } == [2, 5])
  }
}
