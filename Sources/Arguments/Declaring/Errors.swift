import Foundation

/// The command line is wrong. The program says why, points to its help and exits with status 2.
package struct UsageError: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) {
    self.description = description
  }
}

/// A command could not do its job. Like any other error, it is one line and exit status 1.
package struct CommandFailure: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) {
    self.description = description
  }

  /// The system call that has just failed on a file.
  package init(cannot verb: String, _ path: String) {
    let reason = String(cString: strerror(errno))
    self.init("cannot \(verb) \(path): \(reason)")
  }
}

/// How a program ends. A command that throws one ends with it and prints nothing more.
package enum ExitStatus: Int32, Error {
  case done = 0
  case failed = 1
  case wrongUsage = 2
  case partlyRefused = 3
}
