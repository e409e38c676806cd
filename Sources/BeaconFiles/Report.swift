/// Passes events on, and keeps warnings from repeating.
final class Report {
  private let receive: (FileEvent) throws -> Void
  private var topics: Set<String> = []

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
}
