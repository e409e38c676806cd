import BeaconContract
import BeaconRegistry
import Webhooks

extension V1Handlers {
  static let events = [
    Handler(replying: API.Events.list) { call, query in
      var (page, hasMore) = try await call.registry.events(query)
      if query.waitSeconds != nil, call.keyHash != nil {
        guard try await call.registry.snapshot().stillAdmits(call.keyHash) else {
          throw APIError.wrongKey
        }
      }
      let next = EventsQuery(since: Int(page.since), kinds: query.kinds, limit: query.limit)
      page.next = hasMore ? call.pathPrefix + API.Events.list.link(next) : nil
      return page
    },

    Handler(replying: API.Events.hooks) { call, _ in
      try await HookList(hooks: call.registry.hooks())
    },
    Handler(replying: API.Events.createHook) { call, _ in
      let request = try await call.record().decoded(HookRequest.self).get()
      do throws(AddressError) {
        try call.service.settings.hookRule.check(Target(request.url))
      } catch {
        throw InvalidValue("url: \(error)")
      }
      let (id, secret) = try await call.registry.createHook(request)
      return IssuedHook(id: id, secret: Message.text(ofSecret: secret))
    },
    Handler(replying: API.Events.deleteHook) { call, path in
      try await call.registry.deleteHook(path.id)
      return Done()
    },
  ]
}
