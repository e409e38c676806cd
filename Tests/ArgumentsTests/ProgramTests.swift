import Arguments
import Foundation
import TestSupport
import Testing

struct ProgramTests {
  @Test(arguments: [
    ("send a --lon -0.07", "a -0.07 [] false table 0"),
    ("send --lon=1 - --tag -10,5 --tag=b=c --dry-run", #"- 1.0 ["-10,5", "b=c"] true table 0"#),
    ("--format JSON --pin=7 send a --lon 1", "a 1.0 [] false json 7"),
    ("send -f json --lon \u{2212}1 -- --help", "--help -1.0 [] false json 0"),
    ("send -5 --lon 1 --lon 2", "-5 2.0 [] false table 0"),
    ("send a\u{1B}[2J\u{202E}\n --lon 1", #"a\u{1b}[2J\u{202e}\n 1.0 [] false table 0"#),
  ])
  func readsValues(line: String, expected: String) async throws {
    let result = try await Tool.run(line)
    #expect(result == (.failed, "", "tool: \(expected)\n"))
  }

  @Test func variablesFillInWhatTheLineLeavesOut() async throws {
    let variables = ["FORMAT": "json", "PIN": "", "TAGS": "a, b", "DRY": "1"]
    let filled = try await Tool.run("send a --lon 1", environment: variables)
    #expect(filled.errors == "tool: a 1.0 [\"a\", \"b\"] true json 0\n")
    let given = try await Tool.run(
      "send a --lon 1 -f table --tag c --dry-run=no", environment: variables)
    #expect(given.errors == "tool: a 1.0 [\"c\"] false table 0\n")
    let wrong = try await Tool.run("send a --lon 1", environment: ["DRY": "perhaps"])
    #expect(wrong.errors.hasPrefix("tool: DRY cannot be 'perhaps': expected true or false\n"))
  }

  @Test(arguments: [
    ("sned", "unknown command 'sned'; did you mean 'send'?", "tool"),
    ("keys purge", "unknown command 'purge'", "tool keys"),
    ("--pni=1234 send", "unknown option '--pni'; did you mean '--pin'?", "tool"),
    ("send a --longitude 1", "unknown option '--longitude'; did you mean '--lon'?", "tool send"),
    ("--lon 1 keys", "unknown option '--lon'", "tool keys list"),
    ("send a", "--lon is missing", "tool send"),
    ("send --lon 1", "FILE is missing", "tool send"),
    ("send a --lon --dry-run", "--lon needs a value", "tool send"),
    ("send a b", "unexpected argument 'b'", "tool send"),
    ("send a --lon nan", "--lon cannot be 'nan': expected a number", "tool send"),
    ("keys -f xml", "--format cannot be 'xml': expected one of table, json", "tool keys list"),
    ("keys --pin hunter2", "the value of --pin is not valid", "tool keys list"),
  ])
  func explainsWrongUsage(line: String, message: String, command: String) async throws {
    let result = try await Tool.run(line)
    #expect(result == (.wrongUsage, "", "tool: \(message)\nSee '\(command) --help'.\n"))
  }

  @Test func endsWithTheCommandsStatus() async throws {
    #expect(try await Tool.run("keys") == (.partlyRefused, "", ""))
    #expect(try await Tool.run("--version") == (.done, "tool 1.2\n", ""))
    let bare = try await Tool.run("")
    #expect(bare.status == .wrongUsage && bare.errors.contains("  send         Send a file.\n"))
  }

  @Test(arguments: ["send --help", "-h send", "help send", "send --lon x -h"])
  func helps(line: String) async throws {
    let expected = """
      Send a file.

      Usage: tool send FILE --lon LON [OPTIONS]

      Arguments:
        FILE  What to send.

      Options:
        --lon LON            Where | when.
        --tag TAG            A label. May be repeated. Variable: TAGS.
        --dry-run            Send nothing. Variable: DRY.
        -f, --format FORMAT  How to print. One of table, json. Default: table.
                             Variable: FORMAT.
        --pin PIN            A secret. Variable: PIN.
        -h, --help           Show this help.
        --version            Show the version.

      Examples:
        tool send a.csv --lon 1

      """
    #expect(try await Tool.run(line, environment: ["PIN": "1234"]) == (.done, expected, ""))
  }

  @Test func writesAMarkdownReference() async throws {
    let page = try await Tool.run("help --markdown").output
    for part in [
      "## tool keys list\n", "[`send`](#tool-send)", #"| `--lon LON` | Where \| when. |"#,
    ] {
      #expect(page.contains(part))
    }
  }

  @Test(arguments: [
    ("s", "send"), ("keys ''", "list"), ("send --d", "--dry-run"), ("send -f ''", "table json"),
    ("send --format = j", "json"), ("completions z", "zsh"), ("help k", "keys"),
  ])
  func bashCompletes(typed: String, expected: String) async throws {
    let script = try await Tool.run("completions bash").output
    let request = "COMP_WORDS=(tool \(typed)); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tool"
    let bash = try RunningProgram(
      URL(filePath: "/bin/bash"), ["-c", "\(script)\(request); echo -n \"${COMPREPLY[*]}\""])
    #expect(try await bash.finished().output == expected)
  }

  @Test func aFullDiskIsAnError() {
    let full = open("/dev/full", O_WRONLY | O_CLOEXEC)
    defer { close(full) }
    #expect(throws: CommandFailure("cannot write the output: No space left on device")) {
      try Output(descriptor: full).print("row")
    }
  }
}
