public import Foundation
import Positioning
import SpatialIndex

/// Follows a phone with no network: it takes readings as they come, and gives a stream of fixes.
public actor LocationTracker {
  /// A fix for each call of `hear` that places the phone. A slow reader gets only the newest.
  public nonisolated let fixes: AsyncStream<Location>

  private let copy: OfflineCopy
  private let output: AsyncStream<Location>.Continuation
  private var tracker = PhoneTracker(models: [])
  private var modelTags: [String] = []
  /// The last of them, for a tracker that starts over when a venue comes into range or is synced.
  private var recent: [(time: Int, readings: [PhoneReading], venues: Set<String>)] = []

  private static let keptMilliseconds = 30_000

  /// Makes a tracker that uses the copy as it is at each reading.
  public init(_ copy: OfflineCopy) {
    self.copy = copy
    (fixes, output) = AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
  }

  deinit {
    output.finish()
  }

  /// Takes what one scan heard. A reading's age counts back from `time`.
  @discardableResult
  public func hear(_ heard: [HeardBeacon], at time: Date = Date()) async -> Location? {
    let now = Int(min(max(time.timeIntervalSince1970, -1e12), 1e12) * 1_000)
    let (replica, venues) = await (copy.held, copy.venues(knowing: heard))
    let readings = heard.phoneReadings(at: now) { replica.byID[$0] }
    let models = await copy.models(of: recent.reduce(venues) { $0.union($1.venues) })

    // A clock that was set back would leave readings in the future for as long.
    let isSetBack = recent.contains { $0.time > now + Self.keptMilliseconds }
    recent.removeAll { abs(now - $0.time) > Self.keptMilliseconds }
    if models.map(\.tag) != modelTags || isSetBack {
      (tracker, modelTags) = (PhoneTracker(models: models.compactMap(\.model)), models.map(\.tag))
      tracker.hear(recent.flatMap(\.readings))
    }
    guard !readings.isEmpty else { return nil }
    recent.append((now, readings, venues))
    tracker.hear(readings)
    guard let location = tracker.fix().flatMap(replica.location) else { return nil }
    output.yield(location)
    return location
  }

  /// Ends the stream of fixes.
  public func finish() {
    output.finish()
  }
}
