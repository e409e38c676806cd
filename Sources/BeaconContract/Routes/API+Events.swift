import RestRouting

extension API {
  /// What has happened, and who is told. A zone's events show a track, so all are for admins.
  package enum Events {
    package static let list = Endpoint<EventsQuery, Void, EventPage>(
      .get, "v1/events", .role(.admin), "List what has happened, oldest first")
    package static let hooks = Endpoint<NoInput, Void, HookList>(
      .get, "v1/hooks", .role(.admin), "List hooks, with their latest failures")
    package static let createHook = Endpoint<NoInput, HookRequest, IssuedHook>(
      .post, "v1/hooks", .role(.admin), statuses: [201], "Make a hook, whose secret is shown once")
    package static let deleteHook = Endpoint<HookPath, Void, Done>(
      .delete, "v1/hooks/{id}", .role(.admin), "Delete a hook, and what it has yet to deliver")

    static let all = [list.operation, hooks.operation, createHook.operation, deleteHook.operation]
  }
}
