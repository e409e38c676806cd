import BeaconFiles
import Foundation
import Testing

struct TimeTests {
  func times(
    _ cells: [String], header: String = "time",
    _ configure: (inout ReadingOptions) -> Void = { _ in }
  ) throws -> [String] {
    let rows = cells.map { "§;1;2;3;4;-70;\($0)\n" }.joined()
    return try Reading("uuid;major;minor;lat;lon;rssi;\(header)\n" + rows, configure).summary
      .map { $0.replacingOccurrences(of: "heard §:1:2 @3.0,4.0 -70dBm ", with: "") }
  }

  @Test(arguments: [
    "2024-03-21T15:04:00Z", "2024-03-21 15:04", "2024-03-21T20:34:00+0530", "2024/3/21 15:04:00",
    "2024-03-21 16:04:00 +01:00", "2024-03-21 15:04:00 UTC", "21/03/2024 15:04", "3/21/24 3:04 PM",
    "21.03.2024 15:04:00,000", "21-Mar-2024 15:04", "March 21st, 2024 at 3:04 p.m.",
    "Thu, 21 Mar 2024 10:04:00 -0500", "Thu Mar 21 15:04:00 UTC 2024", "20240321T150400Z",
    "Thu Mar 21 2024 16:04:00 GMT+0100 (CET)", "1711033440", "1711033440000", "45372,6277778",
  ])
  func readsUsualSpellings(text: String) throws {
    #expect(try times([text]) == ["2024-03-21T15:04:00Z"])
  }

  @Test(arguments: [
    "2024-02-30", "yesterday", "12", "1.71103E+12", "2024-03-21 15:04 CST", "2999-01-01", "0/0/0",
  ])
  func refusesWhatIsNoSureTime(text: String) throws {
    #expect(try times([text]).first?.hasPrefix("refused: ") == true)
  }

  @Test func oneDateAnywhereInAFileSettlesTheOrder() throws {
    let open = Array(repeating: "01/02/2024", count: 300)
    #expect(try times(open + ["13/02/2024"]).first == "2024-02-01T00:00:00Z")
    #expect(try times(open + ["02/13/2024"]).first == "2024-01-02T00:00:00Z")
    #expect(try times(["01/02/2024"]) { $0.dateOrder = .monthFirst } == ["2024-01-02T00:00:00Z"])
    #expect(try times(["13/02/2024", "02/13/2024"])[1].contains("(read day-first)"))
  }

  @Test func joinsADateAndATimeOfDayInTheZoneGiven() throws {
    let read = try times(["2024-01-15;12:00", "2024-07-15;12:00"], header: "date;time") {
      $0.timeZone = TimeZone(identifier: "Europe/Warsaw")
    }
    #expect(read == ["2024-01-15T11:00:00Z", "2024-07-15T10:00:00Z"])
  }
}
