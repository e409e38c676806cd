/// The span from the first hearing of a MAC address to its last.
///
/// One device that rotates its address never returns to an old one, so its spans do not overlap.
struct Airtime {
  /// Two spans alone must overlap for longer than two phones' clocks are likely to differ.
  private static let clockErrorMilliseconds = 60_000

  private let device: UInt32
  private var first: Int
  private var last: Int

  /// Whether sorted samples show several addresses on the air at once.
  static func overlaps(in samples: [Sample]) -> Bool {
    let spans = spans(in: samples).filter { $0.first < $0.last }
    return spans.contains { span in
      let open = spans.lazy.filter {
        $0.device != span.device && $0.first <= span.first && span.first < $0.last
      }
      return open.count >= 2
        || open.contains { min($0.last, span.last) - span.first > clockErrorMilliseconds }
    }
  }

  private static func spans(in samples: [Sample]) -> [Airtime] {
    let horizon = (samples.last?.slot ?? 0) - Whereabouts.sharingSlots
    var spans: [Airtime] = []
    for sample in samples where sample.device != 0 && sample.slot > horizon {
      let time = sample.milliseconds
      if let index = spans.lastIndex(where: { $0.device == sample.device }) {
        spans[index].first = min(spans[index].first, time)
        spans[index].last = max(spans[index].last, time)
      } else {
        spans.append(Airtime(device: sample.device, first: time, last: time))
      }
    }
    return spans
  }
}
