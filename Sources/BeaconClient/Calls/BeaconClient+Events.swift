public import Foundation

/// Events and hooks need an `admin` key.
extension BeaconClient {
  /// One page of what has happened after `since`: `"0"` for all that is kept, or nil for from now on.
  ///
  /// Pass each reply's `since` to the next call. When nothing has happened, the server holds its
  /// answer for up to `wait`, which is cut to a minute.
  public func events(since: String?, of kinds: [RegistryEvent.Kind] = [], wait: Duration? = nil)
    async throws -> EventPage
  {
    let seconds = wait.map { min(max(0, Int(clamping: $0.components.seconds)), Limits.waitSeconds) }
    var request = API.Events.list.request(
      EventsQuery(since: nil, kinds: kinds, limit: Self.pageRows, waitSeconds: seconds))
    if let since { request.query["since"] = since }
    request.timeout = http.timeout + .seconds(seconds ?? 0)
    return try await fetch(request)
  }

  /// Every hook, without its secret.
  public func hooks() async throws -> [Hook] {
    try await send(API.Events.hooks, NoInput()).hooks
  }

  /// Makes a hook for events from now on; by default all but those of zones. This is the only time
  /// that its secret is shown.
  public func createHook(
    url: URL, events: [RegistryEvent.Kind]? = nil, format: Hook.Format = .json
  ) async throws -> IssuedHook {
    let request = HookRequest(url: url.absoluteString, events: events, format: format)
    return try await send(API.Events.createHook, body: request)
  }

  /// Deletes a hook, and what it has yet to deliver.
  public func deleteHook(_ id: Int) async throws {
    _ = try await send(API.Events.deleteHook, HookPath(id))
  }
}
