import Arguments
import BeaconClient
import BeaconFiles
import Foundation

/// The flags that settle what a file's content leaves open.
struct ImportOptions: OptionGroup {
  @Option("as", "What the rows are, if not what they look like.", value: "KIND")
  var kind: ReadingOptions.Kind?
  var columns = ColumnOptions()
  @Option("lat", "A gateway's latitude, for sightings without a position.", value: "DEGREES")
  var latitude: Double?
  @Option("lon", "A gateway's longitude.", value: "DEGREES") var longitude: Double?
  @Option("venue", "The venue of rows that name none; x and y are its metres.", value: "VENUE")
  var venue: String?
  @Option("floor", "The floor of rows that name none.", value: "FLOOR") var floor: String?
  @Flag("pixels", "Read x and y as pixels of the floor's plan, from its top left.")
  var isInPixels: Bool
  @Flag("swap-coordinates", "Read latitudes as longitudes, and the reverse.") var swaps: Bool
  @Flag("keep-existing", "Leave alone each beacon that is registered, or was deleted.")
  var keepsExisting: Bool

  func checked() throws -> ReadingOptions {
    var options = columns.options
    options.position = try checkingUsage {
      try Coordinate(optionalLongitude: longitude, latitude: latitude)
    }
    if options.position != nil, kind == .beacons {
      throw UsageError("--lat and --lon place sightings, so they cannot go with --as beacons")
    }
    (options.kind, options.swapsCoordinates, options.keepsExisting) = (kind, swaps, keepsExisting)
    (options.venue, options.floor, options.isInPixels) = (venue, floor, isInPixels)
    return options
  }
}

/// How to find a file's columns, and to read its identities and times.
struct ColumnOptions: OptionGroup {
  @Option("column", "Which column holds a field; FIELD= says none does.", value: "FIELD=HEADER")
  var columns: [ColumnChoice]
  @Option("header", "The columns of a file that has no header.", value: "A,B,C")
  var header: String?
  @Option("sheet", "Which sheet of a workbook to read.", value: "NAME") var sheet: String?
  @Option("encoding", "The text's encoding, by any name that iconv knows.", value: "NAME")
  var encoding: TextEncoding?
  @Option("uuid", "The UUID of rows that have none.") var uuid: UUID?
  @Option("major", "The major of rows that have none.", value: "N") var major: UInt16?
  @Option("minor", "The minor of rows that have none.", value: "N") var minor: UInt16?
  @Flag("hex", "Read the file's majors and minors as hexadecimal.") var isHexadecimal: Bool
  @Option("date-order", "How to read dates such as 01/02/2026.", value: "ORDER")
  var dateOrder: ReadingOptions.DateOrder?
  @Option("time-zone", "The zone of times that name none, if not UTC.", value: "ZONE")
  var timeZone: TimeZone?

  var options: ReadingOptions {
    var options = ReadingOptions()
    for column in columns { options.columns[column.field] = column.header }
    (options.uuid, options.major, options.minor) = (uuid, major, minor)
    (options.dateOrder, options.timeZone) = (dateOrder, timeZone)
    (options.sheet, options.encoding, options.isHexadecimal) = (sheet, encoding, isHexadecimal)
    options.header = header?.components(separatedBy: ",")
    return options
  }
}

struct ColumnChoice: ArgumentValue {
  let field: ImportField
  let header: String

  init(argument: String) throws {
    let parts = argument.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
    guard parts.count == 2, let field = ImportField(named: String(parts[0])) else {
      let fields = ImportField.usual.map(\.rawValue)
      throw UsageError("expected FIELD=HEADER, with one of \(fields.joined(separator: ", "))")
    }
    (self.field, header) = (field, String(parts[1]))
  }
}

extension ReadingOptions.Kind: ArgumentValue {}
extension ReadingOptions.DateOrder: ArgumentValue {}

extension TextEncoding: ArgumentValue {
  package init(argument: String) throws {
    guard let encoding = TextEncoding(named: argument) else {
      throw UsageError("expected an encoding such as GBK or CP1251; iconv --list names them all")
    }
    self = encoding
  }
}

extension TimeZone: ArgumentValue {
  package init(argument: String) throws {
    guard let zone = TimeZone(named: argument) else { throw UsageError(TimeZone.expectation) }
    self = zone
  }
}
