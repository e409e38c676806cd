import Foundation
import RestMapping
import Testing

struct LazyTests {
  struct Detail: Codable, Equatable { var name: String }
  struct Pin: Codable, Hashable {
    let id: Int
    var value: Lazy<Detail>
  }

  let json = #"[{"id":1,"value":{ "name":"a", "more":1.0 }},{"id":2,"value":{"name":2}}]"#
  let counter = MappingCounter()

  func pins(_ json: String) throws -> [Pin] {
    var mapper = Mapper()
    mapper.lateMappings = counter
    return try mapper.read([Pin].self, json)
  }

  @Test func aValueIsMappedOnceWhenFirstRead() throws {
    let pins = try pins(json)
    let copy = pins[0]
    #expect(!copy.value.isMapped && counter.count == 0)
    #expect(try pins[0].value.name == "a")
    #expect(try copy.value.get() == Detail(name: "a"))
    #expect(counter.count == 1 && copy.value.isMapped && !pins[1].value.isMapped)
  }

  @Test func aLateErrorHasTheWholePathEvenWhenCompacted() throws {
    let value = try pins(json)[1].value
    for value in [value, value.compacted()] {
      #expect(failure { try value.name } == "[1].value.name: expected a string, found 2")
    }
  }

  @Test func writingComparingAndHashingMapNothing() throws {
    let (first, second) = (try pins(json), try pins(json))
    #expect(try Mapper().text(first) == json)
    #expect(Set(first + second).count == 2 && first[0].value.compacted() == second[0].value)
    #expect(counter.count == 0)
  }

  @Test func anUpdateMapsFirstAndLeavesCopiesAlone() throws {
    let original = try pins(json)[0]
    var changed = original
    try changed.value.update { $0.name += "b" }
    #expect(try Mapper().text(changed) == #"{"id":1,"value":{"name":"ab"}}"#)
    #expect(try original.value.name == "a")
    #expect(changed != original && changed.value == Lazy(Detail(name: "ab")))
  }

  @Test func otherCodersAreEager() throws {
    let pin = try JSONDecoder().decode(Pin.self, from: JSONEncoder().encode(pins(json)[0]))
    #expect(pin.value.isMapped)
    #expect(try pin.value.name == "a")
  }

  @MainActor @Test func loadAndPrefetchLeaveTheMainActor() async throws {
    struct Witness: Decodable {
      // On Linux the main queue need not run on the main thread.
      static let mark = DispatchSpecificKey<Bool>()
      let wasOnMainQueue = DispatchQueue.getSpecific(key: mark) == true
      init(from decoder: any Decoder) {}
    }
    DispatchQueue.main.setSpecific(key: Witness.mark, value: true)
    let rows = try Mapper().read([Lazy<Witness>].self, "[1,2,3]")
    try await rows[0].load()
    try await rows[1...1].prefetch(\.self)
    #expect(try rows.map { try $0.wasOnMainQueue } == [false, false, true])
  }

  @Test func prefetchedValuesAreNotLateAndErrorsSurface() async throws {
    let pins = try pins(json)
    await #expect(throws: MappingError.self) { try await pins.prefetch(\.value) }
    #expect(try pins[0].value.name == "a")
    #expect(counter.count == 0)
  }

  @Test func manyReadersShareOneMapping() async throws {
    let rows = (0..<200).map {
      #"{"id":\#($0),"value":{"name":\#($0.isMultiple(of: 2) ? "\"a\"" : "1")}}"#
    }
    let pins = try pins("[\(rows.joined(separator: ","))]")
    await withTaskGroup { group in
      for _ in 0..<8 {
        group.addTask { #expect(pins.compactMap { try? $0.value.name }.count == 100) }
      }
    }
    #expect(counter.count == 200)
  }

  struct Details: Codable {
    var image: String?
    var size: Int
  }

  @Test func aPropertyWinsOverTheLazyValueThatEnclosesIt() throws {
    struct Photo: Codable, Mapped {
      var image: String?
      var details: Lazy<Details>
      var owner: String?
      var firstTag: String, tags: [String]
      static let mapping = Mapping(
        CodingKeys.self, [.details: "@self", .owner: "by.name", .firstTag: "tags.0"])
    }
    let json = #"{"image":"old","size":1,"by":{"name":"a","id":1.0},"tags":["x","y"],"new":[ 1 ]}"#
    var photo = try Mapper().read(Photo.self, json)
    #expect(try Mapper().text(photo) == json)
    (photo.image, photo.owner, photo.firstTag) = ("new", "b", "z")
    #expect(
      try Mapper().text(photo)
        == #"{"image":"new","size":1,"by":{"name":"b","id":1.0},"tags":["z","y"],"new":[ 1 ]}"#)
    (photo.image, photo.owner) = (nil, nil)
    #expect(try Mapper().text(photo) == #"{"size":1,"by":{"id":1.0},"tags":["z","y"],"new":[ 1 ]}"#)
    #expect(!photo.details.isMapped)
    photo.image = "newer"
    try photo.details.update { $0.size = 2 }
    #expect(try Mapper().text(photo) == #"{"image":"newer","size":2,"tags":["z","y"]}"#)
  }

  @Test func aChangedValueWinsOverAnUntouchedOneAtTheSamePath() throws {
    struct Photo: Codable, Mapped {
      var details: Lazy<Details>, whole: Lazy<JSONValue>
      static let mapping = Mapping(CodingKeys.self, [.details: "photo", .whole: "photo"])
    }
    var photo = try Mapper().read(Photo.self, #"{"photo":{"size":1,"more":true}}"#)
    try photo.details.update { $0.size = 2 }
    #expect(try Mapper().text(photo) == #"{"photo":{"size":2,"more":true}}"#)
  }
}
