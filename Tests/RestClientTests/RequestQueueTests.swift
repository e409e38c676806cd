import Foundation
import RestClient
import TestSupport
import Testing

struct RequestQueueTests {
  /// A client whose requests hang until the test lets them finish.
  struct Rig {
    let queue: RequestQueue
    let started = Recorder<String>()
    let finishing = Recorder<String>()

    func start(_ name: String, _ policy: BackgroundPolicy = .none, method: HTTPMethod = .get)
      async throws -> Task<HTTPResponse, any Error>
    {
      let client = Client.scripted([queue]) { _, _ in
        started.add(name)
        while !finishing.all.contains(name) { try await Task.sleep(for: .milliseconds(2)) }
        return HTTPResponse(200)
      }
      var request = HTTPRequest(method, name)
      request.background = policy
      let waiting = await queue.waitingCount
      let task = Task { [request] in try await client.send(request) }
      try await eventually { await queue.waitingCount > waiting || started.all.contains(name) }
      return task
    }

    func finish(_ name: String, _ task: Task<HTTPResponse, any Error>) async throws {
      finishing.add(name)
      _ = try await task.value
    }
  }

  func expectCancelled(_ task: Task<HTTPResponse, any Error>) async {
    await #expect(throws: CancellationError.self) { try await task.value }
  }

  @Test func requestsStartInOrderOnceResumed() async throws {
    let rig = Rig(queue: RequestQueue(limit: 1, suspended: true))
    var tasks: [String: Task<HTTPResponse, any Error>] = [:]
    for name in ["a", "b", "c"] { tasks[name] = try await rig.start(name) }
    #expect(rig.started.all == [])
    await rig.queue.resume()
    for name in ["a", "b", "c"] { try await rig.finish(name, #require(tasks[name])) }
    #expect(rig.started.all == ["a", "b", "c"])
  }

  @Test func theLimitHoldsAndNoTurnIsLostUnderCancellation() async throws {
    let queue = RequestQueue(limit: 3)
    let changes = Recorder<Int>()
    let client = Client.scripted([queue]) { _, _ in
      changes.add(1)
      await Task.yield()
      changes.add(-1)
      return HTTPResponse(200)
    }
    let tasks = (0..<300).map { _ in Task { try await client.send(HTTPRequest(.get, "")) } }
    for position in stride(from: 0, to: 300, by: 3) { tasks[position].cancel() }
    for (position, task) in tasks.enumerated() {
      let response = try? await task.value
      #expect(response != nil || position.isMultiple(of: 3))
    }
    let peak = changes.all.reduce((now: 0, peak: 0)) { ($0.now + $1, max($0.peak, $0.now + $1)) }
      .peak
    #expect(peak <= 3)
    #expect(await queue.activity.first { _ in true } == 0)
  }

  @Test func oneOrAllCanBeCancelled() async throws {
    let rig = Rig(queue: RequestQueue(limit: 1, capacity: 3))
    let (a, b) = (try await rig.start("a"), try await rig.start("b"))
    let (c, d) = (try await rig.start("c"), try await rig.start("d"))
    let extra = Client.scripted([rig.queue]) { _, _ in HTTPResponse(200) }
    #expect(await failure { try await extra.send(HTTPRequest(.get, "")) }?.kind == .queueFull)
    for task in [b, a] {
      task.cancel()
      await expectCancelled(task)
    }
    try await eventually { rig.started.all == ["a", "c"] }
    await rig.queue.cancelAll()
    for task in [c, d] { await expectCancelled(task) }
    try await rig.finish("e", rig.start("e"))
    #expect(rig.started.all == ["a", "c", "e"])
  }

  @Test func cancellingAnOwnerCancelsItsRequestsAlone() async throws {
    let rig = Rig(queue: RequestQueue(limit: 2))
    let bystander = try await rig.start("bystander")
    let client = Client.scripted([rig.queue]) { _, _ in
      try await Task.sleep(for: .seconds(600))
      return HTTPResponse(200)
    }
    let owner = Task {
      async let first = client.send(HTTPRequest(.get, "a"))
      async let second = client.send(HTTPRequest(.get, "b"))
      return try await [first, second][0]
    }
    try await eventually { await rig.queue.waitingCount == 1 }
    owner.cancel()
    await expectCancelled(owner)
    #expect(await rig.queue.waitingCount == 0)
    try await rig.finish("bystander", bystander)
  }

  @Test func changingAClientLeavesItsRunningRequestsAlone() async throws {
    let queue = RequestQueue(suspended: true)
    var client = Client.scripted([queue]) { HTTPResponse(200, $1.absoluteString) }
    let task = Task { [client] in try await client.send(HTTPRequest(.get, "a")).text }
    try await eventually { await queue.waitingCount == 1 }
    client.baseURL = try #require(URL(string: "https://staging.test"))
    await queue.resume()
    #expect(try await task.value == "https://api.test/a")
    #expect(try await client.send(HTTPRequest(.get, "a")).text == "https://staging.test/a")
  }

  @Test func activityCountsWhatIsInFlight() async throws {
    let rig = Rig(queue: RequestQueue(limit: 2))
    var counts = rig.queue.activity.makeAsyncIterator()
    #expect(await counts.next() == 0)
    let task = try await rig.start("a")
    #expect(await counts.next() == 1)
    try await rig.finish("a", task)
    #expect(await counts.next() == 0)
  }

  @Test func requestsAreHeldWhileOffline() async throws {
    let rig = Rig(queue: RequestQueue())
    let (asked, states) = (Recorder<Void>(), Recorder<Reachability>())
    states.add(.offline)
    let network = AsyncStream<Reachability> {
      let position = asked.add(())
      try? await eventually { states.all.count > position }
      return states.all.dropFirst(position).first
    }
    let following = Task { await rig.queue.follow(network) }
    defer { following.cancel() }
    try await eventually { asked.all.count == 2 }
    let task = try await rig.start("a")
    #expect(rig.started.all == [])
    states.add(.cellular)
    try await rig.finish("a", task)
  }

  @Test func eachBackgroundPolicyIsApplied() async throws {
    let rig = Rig(queue: RequestQueue(limit: 9))
    let (none, going) = (try await rig.start("none"), try await rig.start("going", .continue))
    let (cancelled, safe) = (
      try await rig.start("x", .cancel), try await rig.start("safe", .requeue)
    )
    let unsafe = try await rig.start("post", .requeue, method: .post)
    await rig.queue.enter(.background)
    await expectCancelled(cancelled)
    try await eventually { await rig.queue.waitingCount == 1 }
    let late = try await rig.start("late", .requeue, method: .post)
    for (name, task) in [("none", none), ("going", going), ("post", unsafe)] {
      try await rig.finish(name, task)
    }
    #expect(rig.started.all == ["none", "going", "x", "safe", "post"])
    await rig.queue.enter(.foreground)
    for (name, task) in [("safe", safe), ("late", late)] { try await rig.finish(name, task) }
    #expect(rig.started.all.dropFirst(5).sorted() == ["late", "safe"])
  }
}
