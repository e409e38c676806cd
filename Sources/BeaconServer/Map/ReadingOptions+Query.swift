import BeaconContract
import BeaconFiles
import Foundation
import RestRouting

extension ReadingOptions {
  /// Each parameter is the flag of `beacon import` that has its name.
  init(query: Query) throws {
    typealias Flag = FileParameters
    self.init()
    kind = try query.choice(Flag.kind).flatMap(Kind.init)
    for item in query.items where item.name == Flag.column.name {
      let parts = item.value.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      guard parts.count == 2, let field = ImportField(named: String(parts[0])) else {
        let fields = ImportField.usual.map(\.rawValue).joined(separator: ", ")
        throw InvalidValue("parameter column: expected FIELD=HEADER, with one of \(fields)")
      }
      columns[field] = String(parts[1])
    }
    header = query[Flag.header]?.components(separatedBy: ",")
    (sheet, venue, floor) = (query[Flag.sheet], query[Flag.venue], query[Flag.floor])
    encoding = try query.value(Flag.encoding) { name in
      guard let encoding = TextEncoding(named: name) else {
        throw InvalidValue("expected an encoding such as GBK or CP1251")
      }
      return encoding
    }
    uuid = try query.value(Flag.uuid) { try UUID(parsing: $0) }
    major = try query.integer(Flag.major).map(UInt16.init)
    minor = try query.integer(Flag.minor).map(UInt16.init)
    dateOrder = try query.choice(Flag.dateOrder).flatMap(DateOrder.init)
    timeZone = try query.value(Flag.timeZone) { name in
      guard let zone = TimeZone(named: name) else { throw InvalidValue(TimeZone.expectation) }
      return zone
    }
    position = try Coordinate(
      optionalLongitude: query.number(Flag.longitude), latitude: query.number(Flag.latitude))
    if position != nil, kind == .beacons {
      throw InvalidValue("--lat and --lon place sightings, so they cannot go with --as beacons")
    }
    isHexadecimal = try query.boolean(Flag.hex) ?? false
    isInPixels = try query.boolean(Flag.pixels) ?? false
    swapsCoordinates = try query.boolean(Flag.swap) ?? false
    keepsExisting = try query.boolean(Flag.keepExisting) ?? false
  }
}
