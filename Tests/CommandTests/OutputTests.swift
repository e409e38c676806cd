import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct OutputTests {
  @Test func anExportInAnyFormatImportsToTheSameRegistry() async throws {
    let source = try await TestServer.start()
    try await source.register(
      1, #"{"name":"=1+1","latitude":45,"longitude":21,"floor":"-1","properties":{"a":[1]}}"#)
    try await source.register(2, #"{"name":"a \"b\",\n\u001b[2J","status":"retired"}"#)
    try await source.succeeding("report", fleetID(3), "--lat", "45", "--lon", "21")
    let rows = try await source.succeeding("export", "-f", "json").asJSON["rows"]
    #expect(rows?.array?.count == 3)
    #expect(try await source.succeeding("export").contains(",'=1+1,"))
    // The tests' standard output is a file, which must be written to and not replaced.
    let script = #"echo first; "$0" export --url "$1" --output /dev/stdout"#
    let shell = try RunningProgram(
      URL(filePath: "/bin/sh"),
      ["-c", script, RunningProgram.product("beacon").path, source.url.absoluteString])
    #expect(try await shell.finished().output.hasPrefix("first\nuuid,"))

    for suffix in ["csv", "geojson", "json"] {
      let file = source.home["fleet.\(suffix)"].path
      try await source.succeeding("export", "--output", file)
      let target = try await TestServer.start()
      try await target.succeeding("import", file)
      #expect(try await target.succeeding("export", "-f", "json").asJSON["rows"] == rows)
    }
  }

  @Test func escapeCodesStayText() async throws {
    let server = try await TestServer.start()
    let (text, id) = ("a\u{1B}[2J\u{9B}\u{202E}b", fleetID(1))
    let commands = [
      ["register", id, "--name", text, "--floor", text, "--property", "\(text)=\(text)"],
      ["health"], ["health", "-f", "json"], ["health", "-f", "geojson"],
      ["report", id, "--lat", "1", "--lon", "1", "--name", text, "-f", "json"],
      ["query"], ["query", "-f", "json"], ["show", id], ["show", id, "-f", "json"],
      ["sightings", id], ["watch", "--since", "0", "--limit", "1"], ["keys", "create", text],
      ["keys"], ["keys", "-f", "json"], ["retire", id], ["delete", id], ["show", text],
    ]
    var shown = 0
    for command in commands {
      let outcome = try await server.startBeacon(command).finished()
      let all = outcome.output + outcome.errors
      #expect(!all.unicodeScalars.contains(where: "\u{1B}\u{9B}\u{202E}".unicodeScalars.contains))
      if all.contains("[2J") { shown += 1 }
    }
    #expect(shown == commands.count - 2)
  }

  @Test func everyMatchIsListedAcrossPages() async throws {
    let server = try await TestServer.start()
    let beacons = (0..<2_100).map { #"{"id":"\#(fleetID($0))","latitude":1,"longitude":1}"# }
    try await server.send(
      "POST", "/v1/beacons", #"{"beacons":[\#(beacons.joined(separator: ","))]}"#)
    #expect(try await server.succeeding("query").hasPrefix("NAME "))
    for format in ["table", "csv"] {
      #expect(try await server.succeeding("query", "-f", format).count { $0 == "\n" } == 2_101)
    }
    #expect(
      try await server.succeeding("query", "--limit", "2001", "-f", "json").rowNames.count == 2_001)
    #expect(try await server.succeeding("query", "--floor", "9", "-f", "json").asJSON["rows"] == [])
  }
}
