import BeaconContract

/// Puts rows in their venue and on their floor, by degrees, metres or pixels.
final class Venues {
  private let options: ReadingOptions
  /// Nil without a registry, or until a venue is named.
  private var known: [Venue]?
  private var ignoresColumn = false

  init(options: ReadingOptions) {
    self.options = options
  }

  /// Stops at what would spoil every row, and decides whether the file's `venue` is one of ours.
  func consider(_ sample: [Cells], report: Report) throws {
    let named = sample.compactMap { try? $0.label(.venue) }
    let hasPoints = sample.contains { $0.layout.has(.x) && $0.layout.has(.y) }
    if options.isInPixels, !hasPoints {
      throw FileError(
        "no columns hold the pixels; name them with --column x=HEADER --column y=HEADER")
    }
    guard options.venue != nil || !named.isEmpty else {
      if options.isInPixels {
        throw FileError("pixels are a plan's; name it with --venue and --floor")
      }
      return
    }
    known = try options.venues?()
    guard let known else { return }
    func isUnknown(_ id: String) -> Bool { !known.contains { $0.id == id } }
    if let id = options.venue, isUnknown(id) {
      throw FileError("there is no venue \(id.quoted); make it first")
    }
    guard let id = named.first(where: isUnknown) else { return }
    // Where nobody uses venues, the word is most likely the owner's own.
    ignoresColumn =
      known.isEmpty && !hasPoints && !sample[0].layout.isExport && options.columns[.venue] == nil
    try report.warn(
      ignoresColumn
        ? "the registry has no venues, so \(id.quoted) was not read as one"
        : "there is no venue \(id.quoted); make it first, or if that column means something else, "
          + "use --column venue=")
  }

  /// Without a venue, `x` and `y` could be anything, and a sighting's `level` is often its signal.
  func dropUnmeant(from layout: inout Layout, of row: Row, as kind: ReadingOptions.Kind?) {
    if ignoresColumn { layout.drop(.venue) }
    let hasVenue = options.venue != nil || layout.has(.venue)
    if !hasVenue || layout.isLayer || !layout.has(.x) || !layout.has(.y) {
      layout.drop(.x)
      layout.drop(.y)
    }
    if kind == .sightings, !hasVenue, let floor = layout[.floor].map({ row.columns[$0] }),
      floor.word != "floor", !floor.isMapped
    {
      layout.drop(.floor)
    }
  }

  /// Nil where there is no registry to ask.
  func coordinate(of point: PlanPoint, in id: String?) throws(InvalidValue) -> Coordinate? {
    try known?.first { $0.id == id }?.coordinate(of: point)
  }

  /// At most one of `coordinate` and `point` is given.
  func place(of cells: Cells) throws(InvalidValue) -> (
    venue: String?, floor: String?, coordinate: Coordinate?, point: PlanPoint?
  ) {
    if options.ignoresPositions { return (nil, nil, .nullIsland, nil) }
    let venue = try cells.label(.venue) ?? options.venue
    let floor = try cells.label(.floor) ?? options.floor
    if !options.isInPixels, let coordinate = try cells.coordinate() {
      return (venue, floor, coordinate, nil)
    }
    let point = try PlanPoint(optionalX: cells.decimal(.x), y: cells.decimal(.y))
    guard options.isInPixels else { return (venue, floor, nil, point) }
    guard let point else { return (venue, floor, try cells.coordinate(), nil) }
    guard let venue, let floor else {
      throw InvalidValue("pixels are a plan's; name it with --venue and --floor")
    }
    guard let plan = known?.first(where: { $0.id == venue })?.floor(floor) else {
      throw InvalidValue("floor \(floor.quoted) of \(venue.quoted) has no plan")
    }
    return (venue, floor, try plan.coordinate(ofPixel: point), nil)
  }
}
