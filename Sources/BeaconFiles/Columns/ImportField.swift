import BeaconContract
import Foundation
import RestMapping

/// What a column can mean: any of a beacon's fields, and what else a file may say.
package struct ImportField: Hashable, Sendable, CaseIterable {
  /// Each field as `--column` takes it, and its names, best first, as `Vocabulary.word` spells them.
  /// Those after a bar mean it only over a value that it `recognizes`.
  private static let spellings: KeyValuePairs = [
    "uuid": "proximityuuid ibeaconuuid beaconuuid regionuuid uuid proximityid id1 "
      + "| proximity guid udid uid region id identifier",
    "major": "major id2 maj",
    "minor": "minor id3",
    "id": "| id key identifier identity beacon ibeacon beaconname uuid",
    "advertisement": "| advertisement advertisingdata advdata manufacturerdata rawdata raw data",
    "latitude": "latitude lat latitud latitudine breitengrad breite",
    "longitude": "longitude lon lng long longitud longitudine langengrad laengengrad lange",
    "point": "geometry wkt geom thegeom "
      + "| loc lonlat lnglat latlon latlng latlong point coordinates coords location gps",
    "x": "", "y": "",
    "name":
      "name beaconname alias label title displayname nickname nom nombre nome description desc",
    "floor": "floor indoorlevel floorlevel floorname level storey etage stockwerk piano",
    "status": "status | state",
    "rssi": "rssi signalstrength rss signal",
    "accuracy": "horizontalaccuracy locationaccuracy gpsaccuracy accuracy hacc",
    "mac": "mac macaddress macaddr bdaddr | address id",
    "battery": "battery batterylevel batt",
    "voltage": "voltage batteryvoltage battvoltage batteryvolts volts volt batteryv battv vbatt "
      + "vbat batterymv battmv millivolts mv",
    "tx_power": "txpower measuredpower rssi1m rssiat1m calibratedpower",
    "observed_at": "observedat timestamp datetime time utctime unixtime tst ts seenat scannedat "
      + "recordedat epoch detectedat receivedat scantime",
    "date": "date day",
    "last_seen": "lastseen lastseenat lastseentime lastseentimestamp lastheard lastdetected",
    "gateway": "gateway gatewayname gatewaymac gwmac",
    "presence": "presence event eventtype state",
    "source": "| source",
    "untimed": "untimed",
    // NeoStumbler's CSV.
    "scan_age": "bluetoothscanage",
    "fix_age": "locationage",
    "speed": "speed",
    "export_stamp": "exportstamp",
  ]

  private static let table: [(name: String, spellings: String)] =
    spellings.map { ($0, $1) }
    + BeaconField.all.map(\.name).filter { name in !spellings.contains { $0.key == name } }
    .map { ($0, Vocabulary.word($0)) }

  package static let allCases = table.indices.map(ImportField.init(index:))
  static let ofBeacons = BeaconField.all.map { (field: $0, column: known($0.name)) }

  package static let uuid = known("uuid"), major = known("major"), minor = known("minor")
  package static let latitude = known("latitude"), longitude = known("longitude")
  package static let name = known("name")
  static let x = known("x"), y = known("y"), venue = known("venue")
  static let id = known("id"), advertisement = known("advertisement"), point = known("point")
  static let floor = known("floor"), status = known("status"), properties = known("properties")
  static let rssi = known("rssi"), accuracy = known("accuracy"), txPower = known("tx_power")
  static let mac = known("mac"), battery = known("battery"), voltage = known("voltage")
  static let time = known("observed_at"), date = known("date"), lastSeen = known("last_seen")
  static let gateway = known("gateway"), presence = known("presence"), untimed = known("untimed")
  static let source = known("source"), sightings = known("sightings"), speed = known("speed")
  static let scanAge = known("scan_age"), fixAge = known("fix_age")

  static let stamp = known(ExportStamp.column)

  static let identity: [ImportField] = [.uuid, .major, .minor]

  /// Its place in `allCases`.
  let index: Int

  package var rawValue: String { Self.table[index].name }

  /// Those that a user may need to name. The rest are in files that are known by them.
  package static var usual: [ImportField] {
    Array(allCases.prefix { $0 != .source })
      + ofBeacons.filter { $0.field.isOwners && $0.column.index > source.index }.map(\.column)
  }

  private init(index: Int) {
    self.index = index
  }

  /// The field that a user means by a name such as `lat` or `Longitude`.
  package init?(named name: String) {
    let usual = Vocabulary(mapping: [:]).column(name).meanings.first?.field
    guard let field = Self.allCases.first(where: { $0.rawValue == name.lowercased() }) ?? usual
    else { return nil }
    self = field
  }

  private static func known(_ name: String) -> ImportField {
    guard let index = table.firstIndex(where: { $0.name == name }) else {
      preconditionFailure("\(name) is not in the table")
    }
    return ImportField(index: index)
  }

  func names(doubtful: Bool) -> [Substring] {
    let words = Self.table[index].spellings.split(separator: " ")
    let sure = words.prefix { $0 != "|" }
    return Array(doubtful ? words.dropFirst(sure.count + 1) : sure)
  }

  static func advice(forMissing fields: [ImportField]) -> String {
    let flags = fields.map { "--\($0.rawValue)" }.listed("and")
    return "name a column with --column \((fields.first ?? .uuid).rawValue)=HEADER"
      + (fields.isEmpty ? "" : ", or give what every row shares with \(flags)")
  }

  func recognizes(_ value: JSONValue) -> Bool {
    if self == .point { return PointCell(value, header: "") != nil }
    if self == .major || self == .minor {
      return (try? NumberCell.whole(value.text, of: self)) != nil
    }
    guard let text = value.string?.trimmed else { return false }
    return switch self {
    case .id: SpelledID(text) != nil
    case .uuid: UUID(spelled: text) != nil
    case .advertisement: (try? Advertisement(hex: text)) != nil
    case .mac: MACAddress(text) != nil
    case .status: Beacon.Status(spelled: text) != nil
    case .source: Beacon.Source(rawValue: text.lowercased()) != nil
    default: true
    }
  }
}
