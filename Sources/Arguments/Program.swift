import Foundation

/// A command-line program: a group of commands, to which it adds `help` and `completions`.
///
///     await Program(Beacon.self, version: "1.0.0").main()
package struct Program: Sendable {
  private let root: CommandPath
  private let version: String

  package init(_ root: any Command.Type, version: String) {
    self.root = CommandPath(root: root)
    self.version = version
  }

  /// Runs the command that the process was started with, then ends the process.
  package func main() async -> Never {
    // A write to a closed pipe or socket then fails with an error that can be handled.
    signal(SIGPIPE, SIG_IGN)
    let status = await run(
      Array(CommandLine.arguments.dropFirst()), environment: ProcessInfo.processInfo.environment)
    exit(status.rawValue)
  }

  package func run(
    _ words: [String], environment: [String: String], output: Output = .standard,
    errors: Output = .error
  ) async -> ExitStatus {
    var parser = Parser(root: root)
    do {
      switch try parser.parse(words, variables: environment) {
      case .run(let builtIn as any BuiltInCommand): try output.write(builtIn.text(about: root))
      case .run(let command): try await command.run()
      case .help: try output.write(HelpPage(path: parser.path).text)
      case .version: try output.print("\(root.title) \(version)")
      case .incomplete:
        try? errors.write(HelpPage(path: parser.path).text)
        return .wrongUsage
      }
      return .done
    } catch let status as ExitStatus {
      return status
    } catch is Output.ClosedPipe {
      return .done
    } catch let error as UsageError {
      errors.note("\(root.title): \(error)")
      errors.note("See '\(parser.path.title) --help'.")
      return .wrongUsage
    } catch {
      errors.note("\(root.title): \(cause(of: error))")
      return .failed
    }
  }
}

/// An error in words. Foundation's own describe themselves as a dump of codes and keys.
package func cause(of error: any Error) -> String {
  if let words = (error as? any LocalizedError)?.errorDescription { return words }
  let isFoundations =
    error is CocoaError || error is POSIXError || error is URLError
    || type(of: error) is NSError.Type
  return isFoundations ? error.localizedDescription : String(describing: error)
}
