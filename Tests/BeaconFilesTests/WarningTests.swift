import BeaconContract
import BeaconFiles
import Testing

struct WarningTests {
  @Test func eachUnknownStatusIsMentionedOnce() throws {
    func warnings(_ words: [String]) throws -> [Substring] {
      let rows = words.enumerated().map { "§,1,\($0),\($1)\n" }.joined()
      return try Reading("uuid,major,minor,status\n" + rows).warnings.split(separator: "\n")
    }
    let few = try warnings(["broken", "Installed", "BROKEN", "", "lost", "broken"])
    try #require(few.count == 2)
    #expect(few[0].hasPrefix("line 2: status") && few[0].contains("broken"))
    #expect(few[1].hasPrefix("line 6: status") && few[1].contains("lost"))
    let many = try warnings((0..<50).map { "state \($0)" })
    #expect(many.count == 21 && many[20].contains("more unknown statuses"))
  }

  @Test func aLayersPropertiesStayProperties() throws {
    let reading = try Reading(
      """
      {"type":"FeatureCollection","features":[{"type":"Feature","properties":{"id":"§:1:2",
      "name":"Door","uuid":"§","major":1,"minor":2,"status":"active","source":"surveyed",
      "floor":null,"sightings":4,"battery":null,"heard_longitude":21.5,"heard_latitude":45.5,
      "photo":false,"Battery %":"80","level":"high","lat":"x","distance":3,"properties_Name":"n"},
      "geometry":{"type":"Point","coordinates":[21,45]}}]}
      """)
    let properties = #"{"Battery %":"80","level":"high","lat":"x","distance":3,"Name":"n"}"#
    #expect(reading.summary == ["§:1:2 Door @45.0,21.0 active \(properties)"])
    #expect(reading.warnings.contains("could each be the battery"))
    guard case .beacon(let beacon) = reading.items.first else { return }
    #expect(beacon.observed?.battery == nil && beacon.observed?.estimate?.latitude == 45.5)
  }

  @Test func twoColumnsOfOneNameAreMentionedInAnyRecord() throws {
    let plain = (0..<300).map { #"{"id":"§:1:\#($0)"}"# }
    let tied = [
      #"{"id":"§:2:1","floor":null,"Floor":"1"}"#, #"{"id":"§:2:2","floor":2,"Floor":3}"#,
    ]
    let reading = try Reading((plain + tied).joined(separator: "\n"))
    #expect(reading.warnings.split(separator: "\n").map { $0.contains("be the floor") } == [true])
  }
}
