#if canImport(Network)
  import Dispatch
  import Network
#endif

/// Whether, and how, requests can leave the device.
public enum Reachability: Sendable {
  /// They cannot.
  case offline
  /// A request would first bring up a connection, such as a VPN on demand.
  case connectionNeeded
  /// Over Wi-Fi.
  case wifi
  /// Over a mobile network.
  case cellular
  /// In some other or unknown way.
  case online

  #if canImport(Network)
    /// The system's view of the network: now, and then at each change.
    public static var changes: AsyncStream<Reachability> {
      AsyncStream(bufferingPolicy: .bufferingNewest(1)) { observer in
        let monitor = NWPathMonitor()
        monitor.pathUpdateHandler = { path in
          switch path.status {
          case .satisfied where path.usesInterfaceType(.wifi): observer.yield(.wifi)
          case .satisfied where path.usesInterfaceType(.cellular): observer.yield(.cellular)
          case .satisfied: observer.yield(.online)
          case .requiresConnection: observer.yield(.connectionNeeded)
          default: observer.yield(.offline)
          }
        }
        observer.onTermination = { _ in monitor.cancel() }
        monitor.start(queue: DispatchQueue(label: "RestClient.Reachability"))
      }
    }
  #endif
}

extension Client {
  /// Whether the server answers a `HEAD` request for `path`: at first, and then at each change.
  ///
  /// Any status counts as an answer. The probes skip the middleware, so no queue can hold them up.
  public func reachability(probing path: String = "", every interval: Duration = .seconds(10))
    -> AsyncStream<Reachability>
  {
    var direct = self
    direct.middleware = []
    direct.timeout = min(timeout, .seconds(10))
    return AsyncStream(bufferingPolicy: .bufferingNewest(1)) { [direct] observer in
      let probing = Task {
        var last: Reachability?
        while true {
          let answer = try? await direct.send(HTTPRequest(.head, path))
          let state: Reachability = answer == nil ? .offline : .online
          if state != last { observer.yield(state) }
          last = state
          try await Task.sleep(for: interval)
        }
      }
      observer.onTermination = { _ in probing.cancel() }
    }
  }
}
