import Arguments
import BeaconClient
import Foundation

struct PlanCommand: ServerCommand {
  static let name = "plan"
  static let summary = "Upload, place, fetch or delete the plan of a floor."
  static let details = """
    A plan is a PNG, JPEG or SVG of up to \(Limits.planBytes >> 20) MiB. Uploading one makes its \
    floor. Pixels count from the picture's top left, and degrees come latitude first, as map sites \
    show them.

    --length is enough to start with: the plan then lies at the venue's origin, or else at sea. \
    Placing it again, here or on the map, carries along the floor's beacons, zones and survey.
    """
  static let examples = [
    "beacon plan museum 0 ground.png --length 20,620,980,620=96",
    "beacon plan museum 0 --anchor 20,620=48.1313,11.549 --anchor 980,620=48.1313,11.550294",
    "beacon plan museum 0 --output ground.png",
  ]

  var target = FloorArguments()
  @Argument("FILE", "The picture to upload; - is standard input.") var upload: InputFile?
  var placement = PlacementOptions()
  var order = OrdinalOptions()
  @Option("output", "Save the picture here, not to standard output.", value: "FILE", short: "o")
  var destination: String?
  @Flag("delete", "Delete the picture. The floor keeps its corners.") var isDeleting: Bool
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let edit = try placement.edit()
    let isChanging = upload != nil || edit != nil || order.ordinal != nil
    guard [isChanging, destination != nil, isDeleting].count(where: \.self) <= 1 else {
      throw UsageError("--output and --delete each go alone")
    }
    if isChanging { return try await change(placingBy: edit, with: client) }
    if isDeleting {
      try await client.deletePlan(ofFloor: target.floor, of: target.venue)
      return try Output.standard.print("Deleted the plan of \(target).")
    }
    try await Output.writing(to: destination) { output in
      guard !output.isTerminal else {
        throw UsageError("give a FILE to upload, a way to place it, or --output FILE to save it")
      }
      try await output.write(Array(client.plan(ofFloor: target.floor, of: target.venue)))
    }
  }

  private func change(placingBy edit: FloorEdit?, with client: BeaconClient) async throws {
    let venue = try await client.venue(target.venue)
    var floor: Venue.Floor
    if let upload {
      floor = try await send(upload, isNew: venue.floor(target.floor) == nil, with: client)
      try Output.standard.print("Set the plan of \(target): \(floor.plan?.asText ?? "").")
    } else {
      floor = try venue.knownFloor(target.floor)
    }
    if edit != nil || order.ordinal != nil {
      for pixel in placement.pixels { try floor.plan?.checkHolds(pixel) }
      var edit = edit ?? FloorEdit()
      edit.ordinal = order.ordinal
      floor = try await client.saveFloor(target.floor, of: target.venue, edit)
    }
    guard let size = floor.size, let extent = floor.extent else {
      return Output.error.note("It has no place yet: give --length, --anchor or --corner.")
    }
    let state = floor.isProvisional ? ", and has yet to be aligned with the world" : ""
    try Output.standard.print("The plan covers \(extent)\(state).")
    if let plan = floor.plan, abs(log(size.width / size.height * plan.height / plan.width)) > 0.05 {
      Output.error.note(
        "warning: the corners have other proportions than the picture, and stretch it")
    }
  }

  private func send(_ file: InputFile, isNew: Bool, with client: BeaconClient) async throws
    -> Venue.Floor
  {
    let image = Data(try file.bytes(limit: Limits.planBytes))
    if isNew {
      try order.check(forNew: target.floor)
      try await client.saveFloor(target.floor, of: target.venue, FloorEdit(ordinal: order.ordinal))
    }
    do {
      return try await client.setPlan(image, ofFloor: target.floor, of: target.venue)
    } catch let refusal as APIError where isNew {
      // Deleting a floor deletes its survey too, which it can have before it has a record.
      let surveyed = try await client.survey(of: target.venue).floors.map(\.name)
      if !surveyed.contains(target.floor) {
        try await client.deleteFloor(target.floor, of: target.venue)
      }
      throw refusal
    }
  }
}

/// The three ways to say where a plan lies.
struct PlacementOptions: OptionGroup {
  struct Length: ArgumentValue {
    let ends: [PlanPoint]
    let metersPerPixel: Double

    init(argument: String) throws {
      let numbers = try argument.replacing(/\s*m$/, with: "").numbers(like: "X,Y,X,Y=METRES")
      ends = [PlanPoint(x: numbers[0], y: numbers[1]), PlanPoint(x: numbers[2], y: numbers[3])]
      let pixels = (ends[1] - ends[0]).length
      guard pixels >= 1, numbers[4] > 0 else {
        throw UsageError("expected two different pixels, and a length above 0")
      }
      metersPerPixel = numbers[4] / pixels
    }
  }

  struct Anchor: ArgumentValue {
    let value: FloorEdit.Anchor

    init(argument: String) throws {
      let numbers = try argument.numbers(like: "X,Y=LAT,LON")
      value = FloorEdit.Anchor(
        pixel: PlanPoint(x: numbers[0], y: numbers[1]),
        position: try Coordinate(longitude: numbers[3], latitude: numbers[2]))
    }
  }

  struct Corner: ArgumentValue {
    let value: Coordinate

    init(argument: String) throws {
      let numbers = try argument.numbers(like: "LAT,LON")
      value = try Coordinate(longitude: numbers[1], latitude: numbers[0])
    }
  }

  @Option(
    "length", "Scale it by two pixels and the distance between them.", value: "X,Y,X,Y=METRES")
  var length: Length?
  @Option(
    "anchor", "Place it by two pixels, far apart, whose places are known.", value: "X,Y=LAT,LON")
  var anchors: [Anchor]
  @Option("corner", "Place it by its four corners, clockwise from its top left.", value: "LAT,LON")
  var corners: [Corner]

  var pixels: [PlanPoint] { length?.ends ?? anchors.map(\.value.pixel) }

  /// Nil if none was given.
  func edit() throws -> FloorEdit? {
    guard [length != nil, !anchors.isEmpty, !corners.isEmpty].count(where: \.self) <= 1 else {
      throw UsageError("give only one of --length, --anchor and --corner")
    }
    if !anchors.isEmpty {
      guard anchors.count == 2 else { throw UsageError("give --anchor twice") }
      return FloorEdit(anchors: anchors.map(\.value))
    }
    guard !corners.isEmpty else {
      return length.map { FloorEdit(metersPerPixel: $0.metersPerPixel) }
    }
    guard corners.count == 4 else { throw UsageError("give --corner four times") }
    do {
      _ = try PlanFrame(corners: corners.map(\.value))
    } catch {
      throw UsageError(error.reason.replacing("longitude first", with: "latitude first"))
    }
    return FloorEdit(corners: corners.map(\.value))
  }
}

extension String {
  /// The numbers in a text that has the commas and the equals sign of `pattern`.
  fileprivate func numbers(like pattern: String) throws -> [Double] {
    let parts = split(omittingEmptySubsequences: false, whereSeparator: ",=".contains)
    let numbers = parts.compactMap { try? Double(argument: String($0)) }
    guard numbers.count == parts.count, filter(",=".contains) == pattern.filter(",=".contains)
    else {
      throw UsageError("expected \(pattern)")
    }
    return numbers
  }
}
