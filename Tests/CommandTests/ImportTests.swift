import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct ImportTests {
  @Test func noListChangesTheRegistryThatWroteIt() async throws {
    let server = try await TestServer.start()
    try await server.loadSimulation()
    let (heard, bare) = (fleetID(1), fleetID(2))
    try await server.succeeding("report", heard, "--lat", "45", "--lon", "21", "--name", "=A1")
    try await server.succeeding("import", "-", input: "id,status\n\(bare),broken\n")
    try await server.send(
      "PUT", "/places/\(fleetID(3))", #"{"floor":2,"loc":[21,45],"properties":{"a":null}}"#)
    try await server.succeeding("import", "-", input: "id,lat,lon,rssi\n\(heard),45,21,-70\n")
    let before = try await server.get("/places/_changes")

    let lists = [
      ["export"], ["query"], ["health"], ["health", "--silent-for", "0s"], ["show", heard],
      ["near", "--lat", "45", "--lon", "21"], ["sightings", heard],
    ]
    for list in lists {
      for format in ["csv", "json", "geojson"] {
        let text = try await server.startBeacon(list + ["-f", format]).finished().output
        let outcome = try await server.beacon("import", "-", "-f", "json", input: text)
        let totals = outcome.output.asJSON
        #expect(totals["accepted"] == 0 && totals["duplicates"] != 0, "\(list) \(format)")
        #expect(outcome.status == 0 && !outcome.errors.contains("warning"), "\(list) \(format)")
      }
    }
    let changes = try await server.succeeding("watch", "--since", "0", "--limit", "5", "-f", "json")
    let removal = #"{"id":"\#(fleetID(9))","removed":true}"#
    let summary = try await server.succeeding("import", "-", input: changes + removal)
    #expect(summary == "Imported 0 beacons; 5 already there.\n")
    #expect(try await server.get("/places/_changes") == before)
  }

  @Test func anEditedEstimateIsTakenOrMentioned() async throws {
    let server = try await TestServer.start()
    func report(_ longitude: String) async throws {
      for minor in 1...3 {
        try await server.succeeding("report", fleetID(minor), "--lat", "45", "--lon", longitude)
      }
    }
    try await report("21")
    var lines = try await server.succeeding("export").split(separator: "\n").map(String.init)
    var cells = lines[2].components(separatedBy: ",")
    cells[4] = "45.001"
    lines[2] = cells.joined(separator: ",")
    func warnings() async throws -> [Substring] {
      try await server.beacon("import", "-", input: lines.joined(separator: "\n")).errors
        .split(separator: "\n").filter { $0.contains("warning") }
    }
    let edited = try await warnings()
    try #require(edited.count == 1)
    #expect(edited[0].contains("line 3:") && edited[0].contains("\(fleetID(2))) is 111 m from"))
    #expect(edited[0].contains("source column to surveyed"))

    lines[2].replace("estimated", with: "surveyed")
    #expect(try await warnings() == [])
    let row = try await server.succeeding("show", fleetID(2), "-f", "json").asJSON
    #expect(row["geometry"]?["coordinates"]?[1] == 45.001)

    try await report("21.0001")
    #expect(try await warnings().map { $0.contains("since the export") } == [true])
  }

  @Test func messagesSayWhatIsNewsAndWhatToDo() async throws {
    let server = try await TestServer.start()
    let sheet = "id,name\n\(fleetID(1)),Gift shop\n"
    #expect(try await server.beacon("import", "-", "--as", "beacons", input: sheet).errors == "")
    #expect(try await server.beacon("import", "-", input: sheet).errors.contains("--as beacons"))
    #expect(try await server.beacon("show", "gift").errors.contains("did you mean 'Gift shop'?"))
    #expect(try await server.beacon("show", "gfit").errors.contains("beacon query --name"))

    for path in ["/stray", "/places", "/v1"] {
      let url = server.url.absoluteString + path
      let lost = try await server.beacon("import", "-", "--url", url, input: sheet)
      #expect(lost.status == 1 && lost.errors.contains("there is no registry at \(url)"))
    }

    let key = try await server.succeeding("keys", "create", "phone", "--role", "submit")
    let refused = try await server.beacon(
      "edit", "1:1", "--floor", "1", "--key", key.trimmingCharacters(in: .newlines))
    #expect(refused.errors.contains("the key has submit; an admin makes keys"))
  }
}
