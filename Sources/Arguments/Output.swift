import Foundation

/// Standard output or standard error, unbuffered, with failures that are noticed.
package struct Output: Sendable {
  /// The reader has gone, as `head` does. A program that gets this ends quietly.
  package struct ClosedPipe: Error {}

  package static let standard = Output(descriptor: STDOUT_FILENO)
  package static let error = Output(descriptor: STDERR_FILENO)

  private let descriptor: Int32

  /// Writes to a descriptor that the caller keeps open.
  package init(descriptor: Int32) {
    self.descriptor = descriptor
  }

  package var isTerminal: Bool { isatty(descriptor) == 1 }

  /// The width of the terminal, if this is one.
  package var columns: Int? {
    var size = winsize()
    guard ioctl(descriptor, UInt(TIOCGWINSZ), &size) == 0, size.ws_col > 0 else { return nil }
    return Int(size.ws_col)
  }

  /// Writes the text as it is, and a line ending.
  package func print(_ line: String = "") throws {
    try write(line + "\n")
  }

  /// Writes one line of progress or warning, made safe for a terminal.
  /// Nothing depends on it, so a failure to write is ignored.
  package func note(_ line: String) {
    try? print(line.terminalSafe)
  }

  package func write(_ text: String) throws {
    try write(Array(text.utf8))
  }

  package func write(_ bytes: [UInt8]) throws {
    var rest = bytes[...]
    while !rest.isEmpty {
      let written = rest.withUnsafeBytes { Foundation.write(descriptor, $0.baseAddress, $0.count) }
      if written >= 0 {
        rest = rest.dropFirst(written)
      } else if errno == EAGAIN {
        var waiting = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
        poll(&waiting, 1, -1)
      } else if errno == EPIPE {
        throw ClosedPipe()
      } else if errno != EINTR {
        throw CommandFailure(cannot: "write", "the output")
      }
    }
  }
}

extension String {
  /// The text on one line, with whatever could steer a terminal or reorder the line spelled out.
  package var terminalSafe: String {
    guard unicodeScalars.contains(where: \.steersTerminal) else { return self }
    var safe = ""
    for scalar in unicodeScalars {
      switch scalar {
      case "\n": safe += #"\n"#
      case "\r": safe += #"\r"#
      case "\t": safe += #"\t"#
      case _ where scalar.steersTerminal: safe += "\\u{\(String(scalar.value, radix: 16))}"
      default: safe.unicodeScalars.append(scalar)
      }
    }
    return safe
  }
}

extension Unicode.Scalar {
  fileprivate var steersTerminal: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028, 0x2029: true
    default: !isASCII && properties.isBidiControl
    }
  }
}
