import RestRouting

/// The periodic round of a loop's connections, which ends those that libmicrohttpd would keep.
struct Sweep {
  let peers: [Peer]
  let limits: Server.Limits
  /// This loop's part of the server's unread replies, and so of the room for them.
  let shareOfUnread: Double
  /// How many sweeps in a row have found the server at its limit of connections.
  let fullSweeps: Int
  let now: Uptime
  let count: (Server.Shedding) -> Void

  func run() {
    for peer in peers where peer.isOverdue {
      if peer.exchange != nil { count(.slowSender) }
      peer.disconnect()
    }
    noticeHangUps()
    dropSlowestReaders()
    makeRoom()
  }

  /// A suspended connection is not watched at all.
  private func noticeHangUps() {
    let quiet = peers(quietFor: limits.halfCloseGrace).filter { !$0.isSending }
    for (peer, hasHungUp) in zip(quiet, Socket.haveHungUp(quiet.map(\.socket))) where hasHungUp {
      peer.noteHangUp()
    }
  }

  private func dropSlowestReaders() {
    var unread = 0
    let holders = peers(quietFor: .seconds(1)).filter { $0.exchange?.replySize ?? 0 > 0 }
    for peer in holders.sorted(by: { $0.quietSince > $1.quietSince }) {
      guard !peer.waitsForStream else {
        peer.exchange?.noteNothingToSend()
        continue
      }
      unread += peer.exchange?.replySize ?? 0
      guard Double(unread) > Double(limits.unreadReplyBytes / 2) * shareOfUnread else { continue }
      count(.slowReader)
      // A reset also frees what the kernel has queued.
      peer.socket.reset()
      peer.disconnect()
    }
  }

  /// At the limit, new clients would be left waiting however idle the others are.
  private func makeRoom() {
    guard fullSweeps > 0 else { return }
    let idle = peers(quietFor: .seconds(1)).filter { !$0.isServing }
      .sorted { $0.quietSince < $1.quietSince }
    // The other loops first get a sweep in which to close idle connections of theirs.
    for peer in (idle.isEmpty && fullSweeps > 1 ? longReads : idle).prefix(peers.count / 10 + 1) {
      count(.noRoomForConnection)
      peer.disconnect()
    }
  }

  /// Feeds, mostly, which their clients can take up again. The oldest is first.
  private var longReads: [Peer] {
    func begun(_ peer: Peer) -> Uptime { peer.exchange?.begun ?? now }
    return peers.filter { $0.exchange?.method == .get && begun($0) + .seconds(1) < now }
      .sorted { begun($0) < begun($1) }
  }

  private func peers(quietFor duration: Duration) -> [Peer] {
    let cutoff = now - duration
    return peers.filter { $0.quietSince < cutoff }
  }
}
