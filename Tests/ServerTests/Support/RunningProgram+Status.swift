import Foundation
import TestSupport
import Testing

extension RunningProgram {
  /// A figure that Linux keeps of the process, such as `Threads`, or `VmHWM` in KiB.
  func statusFigure(_ name: String) throws -> Int {
    let lines = try String(contentsOfFile: "/proc/\(id)/status", encoding: .utf8).split(
      separator: "\n")
    return try #require(
      lines.first { $0.hasPrefix(name + ":") }.flatMap { Int($0.filter(\.isNumber)) })
  }
}
