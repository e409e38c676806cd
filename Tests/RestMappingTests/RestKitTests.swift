import Foundation
import RestMapping
import Testing

/// RestKit's mapping cases. They run on fixtures of the same shapes as RestKit's, and also on its
/// own files if `RESTKIT_FIXTURES` names their folder.
struct RestKitTests {
  struct User: Decodable, Mapped {
    struct Address: Decodable { let city: String }
    let id: Int, name: String
    let birthdate: Date?, website: URL?, isDeveloper: Bool?, luckyNumber: Int?, weight: Decimal?
    let country: String?, interests: [String]?, addresses: [Address]?, friends: [User]?
    static let mapping = Mapping(
      CodingKeys.self, [.country: "address.country", .addresses: "address"])
  }

  struct Account: Decodable, Mapped {
    let name: String, address: User.Address?
    static let mapping = Mapping(CodingKeys.self, [.name: "@key"])
  }

  struct Person: Decodable, Equatable { let name: String }

  enum Friend: Polymorphic, Equatable {
    case boy(Person)
    case girl(Person)
    static let variants = Variants<Friend>(by: "type", ["Boy": .case(boy), "Girl": .case(girl)])
  }

  enum Boy: Polymorphic {
    case boy(Person)
    static let variants = Variants<Boy>(by: "type", ["Boy": .case(boy)], skippingOthers: true)
  }

  static let folder = ProcessInfo.processInfo.environment["RESTKIT_FIXTURES"]
  static let mapper = Mapper(coercion: .lenient, keys: .snakeCase)

  /// Maps each fixture and lists what came out.
  func results(_ fixture: (String) throws -> String) throws -> [String] {
    func read<T: Decodable>(_ type: T.Type, _ name: String, at path: String? = nil) throws -> T {
      try Self.mapper.read(type, fixture(name), at: path)
    }
    func list(_ values: Any?...) -> String {
      values.map { value in
        (value as? Date).map(ISO8601.string(from:)) ?? value.map { "\($0)" } ?? "nil"
      }.joined(separator: " ")
    }
    func birthdate(_ text: String) throws -> Date? {
      var object = try read(JSONObject.self, "user")
      object["birthdate"] = .string(text)
      return try Self.mapper.decode(User.self, from: Mapper().encode(object)).birthdate
    }
    let user = try read(User.self, "user")
    let users = try read([User].self, "users")
    let accounts = try read([Account].self, "DynamicKeysWithRelationship", at: "users")
    let friends = try read([Friend].self, "friends", at: "friends").map { friend in
      switch friend {
      case .boy(let person): "boy \(person.name)"
      case .girl(let person): "girl \(person.name)"
      }
    }
    func family(_ path: String) throws -> Int {
      try read([Int].self, "parents_and_children", at: "parents.\(path)").count
    }
    return [
      list(user.id, user.name, user.birthdate, user.website),
      list(user.isDeveloper, user.luckyNumber, user.weight, user.country, user.interests),
      list(user.addresses?.count, user.friends?.map(\.name)),
      list(try birthdate(""), try birthdate("2012-03-01")),
      list(users.count, users[0].name, try read([User].self, "users", at: "friend").map(\.name)),
      try read(User.self, "nested_user", at: "user").name,
      list(accounts.map(\.name), accounts[1].address?.city),
      list(friends, try read([Boy].self, "friends", at: "friends").count),
      list(try family("parentID"), try family("@distinctUnionOfArrays.children.childID")),
    ]
  }

  @Test func fixturesOfTheSameShapes() throws {
    let fixtures = [
      "user": #"""
      {"id": 5, "name": "first", "birthdate": "12/31/1999", "website": "https://example.com/",
       "is_developer": "true", "weight": "70.1", "lucky_number": "13", "interests": ["maps"],
       "address": {"city": "Oslo", "country": "NO"}, "friends": [{"id": 6, "name": "second"}]}
      """#,
      "users": #"[{"id":1,"name":"a"},{"id":2,"name":"b","friend":{"id":3,"name":"c"}}]"#,
      "nested_user": #"{"user":{"id":1,"name":"inner"}}"#,
      "DynamicKeysWithRelationship": #"{"users":{"z":{},"a":{"address":{"city":"Bern"}}}}"#,
      "friends": #"{"friends":[{"name":"g","type":"Girl"},{"name":"b","type":"Boy"}]}"#,
      "parents_and_children": #"""
      {"parents": [{"parentID": 1, "children": [{"childID": 7}, {"childID": 8}]},
                   {"parentID": 2, "children": [{"childID": 8}, {"childID": 9}]}]}
      """#,
    ]
    let expected = [
      "5 first 1999-12-31T00:00:00Z https://example.com/", #"true 13 70.1 NO ["maps"]"#,
      #"1 ["second"]"#, "nil 2012-03-01T00:00:00Z", #"2 a ["c"]"#, "inner", #"["z", "a"] Bern"#,
      #"["girl g", "boy b"] 1"#, "2 3",
    ]
    #expect(try results { fixtures[$0] ?? "" } == expected)
  }

  @Test(.enabled(if: folder != nil)) func restKitsOwnFixtures() throws {
    let expected = [
      "31337 Blake Watters 1982-11-27T00:00:00Z http://restkit.org/",
      #"true 187 131.3 USA ["Hacking", "Running"]"#, #"1 ["Jeremy Ellison", "Rachit Shukla"]"#,
      "nil 2012-03-01T00:00:00Z", #"3 Blake Watters ["Anthony Stark"]"#, "Blake Watters",
      #"["blake", "rachit"] New York"#, #"["boy John Doe", "girl Jane Doe"] 1"#, "2 4",
    ]
    let found = try results {
      try String(contentsOfFile: "\(Self.folder ?? "")/\($0).json", encoding: .utf8)
    }
    #expect(found == expected)
  }
}
