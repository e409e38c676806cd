import RestMapping

/// Rows of a bounded size, whatever owners have stored, so that a client can budget its transfers.
extension Beacon {
  /// Without properties, and with a long name or floor cut short.
  package var brief: Beacon {
    var beacon = self
    beacon.name = name.shortened(toJSONBytes: 120)
    beacon.floor = floor?.shortened(toJSONBytes: 40)
    beacon.properties = [:]
    return beacon
  }
}

extension Clusters {
  package var brief: Clusters {
    Clusters(
      updateSeq: updateSeq,
      clusters: clusters.map {
        Cluster(count: $0.count, center: $0.center, bbox: $0.bbox, row: $0.row?.brief)
      })
  }
}

extension Changes {
  package var brief: Changes {
    Changes(
      updateSeq: updateSeq, epoch: epoch, reset: reset, more: more, rows: rows.map(\.brief),
      removed: removed)
  }
}

extension Parameter {
  static let brief = Parameter(
    "brief", .boolean, "Leave out properties, and cut long names and floors short")
}

extension String {
  fileprivate func shortened(toJSONBytes limit: Int) -> String {
    var bytes = 0
    let kept = unicodeScalars.prefix { scalar in
      let isEscaped = scalar == "\"" || scalar == "\\"
      bytes += scalar.value < 0x20 ? 6 : isEscaped ? 2 : UTF8.width(scalar)
      return bytes <= limit
    }
    return bytes <= limit ? self : String(kept) + "…"
  }
}
