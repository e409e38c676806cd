/// Those of `POST /map/read`, which are the flags of `beacon import`.
package enum FileParameters {
  package static let kind = Parameter("as", .choice(["sightings", "beacons"]), "What the rows are")
  package static let column = Parameter("column", .text, "FIELD=HEADER; it may be repeated")
  package static let header = Parameter("header", .text, "The columns of a file without a header")
  package static let sheet = Parameter("sheet", .text, "Which sheet of a workbook to read")
  package static let encoding = Parameter("encoding", .text, "Any name that iconv knows")
  package static let uuid = Parameter("uuid", .uuid, "For rows that have none")
  package static let major = Parameter("major", .integer(0...65_535), "For rows that have none")
  package static let minor = Parameter("minor", .integer(0...65_535), "For rows that have none")
  package static let venue = Parameter("venue", .text, "For rows that name none")
  package static let floor = Parameter("floor", .text, "For rows that name none")
  package static let latitude = Parameter("lat", .number(-90...90), "For unplaced sightings")
  package static let longitude = Parameter("lon", .number(-180...180), "For unplaced sightings")
  package static let dateOrder = Parameter(
    "date-order", .choice(["day-first", "month-first"]), "How to read dates such as 01/02/2026")
  package static let timeZone = Parameter("time-zone", .text, "Of times that name none")
  package static let hex = Parameter("hex", .boolean, "Majors and minors are hexadecimal")
  package static let pixels = Parameter("pixels", .boolean, "x and y are the plan's pixels")
  package static let swap = Parameter("swap-coordinates", .boolean, "Latitudes are longitudes")
  package static let keepExisting = Parameter(
    "keep-existing", .boolean, "Registered beacons are to stay as they are")
  package static let overwrite = Parameter(
    "overwrite", .boolean, "Also take exported rows whose beacons have been edited since")
  package static let modified = Parameter(
    "modified", .time, "When the file was last changed, for sightings without a time")

  static let all = [
    kind, column, header, sheet, encoding, uuid, major, minor, venue, floor, latitude, longitude,
    dateOrder, timeZone, hex, pixels, swap, keepExisting, overwrite, modified,
  ]
}
