#if canImport(FoundationNetworking)
  import Foundation

  /// A delegate's queue that makes the session wait when it is full. Nothing else pauses a transfer
  /// here, so a download would pile up in memory whenever the disk is slower than the network.
  ///
  /// Unchecked because `lock` guards `count`.
  final class BoundedOperationQueue: OperationQueue, @unchecked Sendable {
    private let room = DispatchSemaphore(value: 64)
    private let lock = NSLock()
    private var count = 0

    override init() {
      super.init()
      maxConcurrentOperationCount = 1
    }

    override func addOperation(_ block: @escaping @Sendable () -> Void) {
      room.wait()
      let isDue = lock.withLock {
        count = (count + 1) % 1_024
        return count == 0
      }
      if isDue { pauseCaller() }
      super.addOperation { [room] in
        block()
        room.signal()
      }
    }

    /// The session makes a timer for each piece of a body, and frees them on a queue that gets no
    /// turn while the socket always has more. That kept 25 MB for each gigabyte.
    private func pauseCaller() {
      let caller = currentQueue()
      suspendQueue(caller)
      DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(10)) {
        resumeQueue(caller)
      }
    }
  }

  // Swift's Dispatch has no way to name the current queue. These take and give its address.
  @_silgen_name("dispatch_get_current_queue") private func currentQueue() -> UInt
  @_silgen_name("dispatch_suspend") private func suspendQueue(_ queue: UInt)
  @_silgen_name("dispatch_resume") private func resumeQueue(_ queue: UInt)
#endif
