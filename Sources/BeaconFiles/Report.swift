/// Passes events on, and keeps warnings from repeating.
final class Report {
  private let receive: (FileEvent) throws -> Void
  private var topics: Set<String> = []
  private var cases: [String: Set<String>] = [:]

  init(_ receive: @escaping (FileEvent) throws -> Void) {
    self.receive = receive
  }

  func send(_ event: FileEvent) throws {
    try receive(event)
  }

  /// Gives only the first warning about each topic.
  func warn(_ text: @autoclosure () -> String, about topic: String? = nil) throws {
    if topics.insert(topic ?? text()).inserted { try receive(.warning(text())) }
  }

  /// Warns once of each case of a topic, up to a number that keeps output and memory small.
  func warn(_ text: @autoclosure () -> String, of name: String, among topic: String) throws {
    let name = String(name.unicodeScalars.prefix(100))
    guard cases[topic]?.contains(name) != true else { return }
    guard cases[topic]?.count ?? 0 < 20 else {
      return try warn("there are more \(topic), which are not listed")
    }
    cases[topic, default: []].insert(name)
    try receive(.warning(text()))
  }
}
