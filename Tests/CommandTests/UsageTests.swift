import Foundation
import TestServer
import TestSupport
import Testing

@Suite struct UsageTests {
  /// To bring it up to date: `make reference`.
  @Test func theReferenceIsTheProgramsOwnHelp() async throws {
    let page = try String(contentsOf: checkout.appending(path: "docs/commands.md"), encoding: .utf8)
    let help = ["help", "--markdown"]
    let server = try await RunningProgram(RunningProgram.product("beacond"), help).finished()
    #expect(try await beaconAlone(help).output + "\n" + server.output == page)
  }

  @Test func itNamesItsVersionAndCompletesInBash() async throws {
    #expect(
      try await beaconAlone(["--version"]).output.wholeMatch(of: /beacon \d+\.\d+\.\d+\n/) != nil)
    let script = try await beaconAlone(["completions", "bash"]).output
    let probe = """
      COMP_WORDS=(beacon health --sil); COMP_CWORD=2
      $(complete -p beacon | sed 's/.*-F \\([^ ]*\\).*/\\1/'); echo "${COMPREPLY[@]}"
      """
    let bash = try RunningProgram(URL(filePath: "/bin/bash"), [], input: script + probe)
    #expect(try await bash.finished().output == "--silent-for\n")
  }

  @Test func wrongUsageIsStatus2AndNamesTheCause() async throws {
    let server = try await TestServer.start()
    let id = fleetID(1)
    let cases: [([String], String)] = [
      (["querry"], "query"), (["query", "--bbox", "1,2,3"], "four numbers"),
      (["query", "--status", "retired", "--offline"], "no retired"),
      (["near", "--lat", "91", "--lon", "0"], "latitude 91"),
      (["near", "--lat", "1", "--lon", "1", "--radius", "-5"], "metres"),
      (["report", "--major", "1", "--lat", "1", "--lon", "1"], "--uuid and --minor"),
      (["show", fleetID(65_536)], "0 to 65535"), (["edit", id], "what to change"),
      (["edit", id, "--lat", "1"], "go together"),
      (["edit", id, "--name", "a", "--clear", "name"], "both set and clear"),
      (["export", "--output", server.home["a.xlsx"].path], ".csv"), (["locate"], "ID=RSSI"),
      (["query", "--profile", "none"], "no profile"), (["query", "--url", "host"], "http://"),
    ]
    for (arguments, cause) in cases {
      let outcome = try await server.startBeacon(arguments).finished()
      #expect(
        outcome.status == 2 && outcome.output.isEmpty && outcome.errors.contains(cause),
        "\(outcome)")
    }
  }
}
