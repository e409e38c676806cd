import BeaconContract
import Foundation
import RestMapping

/// What a column can mean. The raw values are what `--column` takes.
package enum ImportField: String, CaseIterable, Sendable {
  case uuid, major, minor, id, advertisement
  case latitude, longitude, point
  case name, floor, status, properties
  case rssi, accuracy, mac, battery, voltage
  case txPower = "tx_power"
  case time = "observed_at"
  case date, gateway, presence

  // NeoStumbler's CSV.
  case scanAge = "scan_age"
  case fixAge = "fix_age"
  case speed

  // The registry's own export.
  case source, sightings, flags, untimed
  case firstSeen = "first_seen"
  case lastSeen = "last_seen"
  case heardAt = "heard_at"

  static let identity: [ImportField] = [.uuid, .major, .minor]

  /// The field that a user means by a name such as `lat` or `Longitude`.
  package init?(named name: String) {
    let usual = Vocabulary(mapping: [:]).column(name).meanings.first?.field
    guard let field = ImportField(rawValue: name.lowercased()) ?? usual else { return nil }
    self = field
  }

  static func advice(forMissing fields: [ImportField]) -> String {
    let flags = fields.map { "--\($0.rawValue)" }.listed("and")
    return "name a column with --column \(fields.first ?? .uuid)=HEADER"
      + (fields.isEmpty ? "" : ", or give what every row shares with \(flags)")
  }

  /// Its place in `allCases`, which is cheaper to look up by than the hash of its name.
  var index: Int { withUnsafeBytes(of: self) { Int($0[0]) } }

  /// The names that it goes by, best first, as `Vocabulary.word` spells them.
  var names: String {
    switch self {
    case .uuid: "proximityuuid ibeaconuuid beaconuuid regionuuid uuid proximityid id1"
    case .major: "major id2 maj"
    case .minor: "minor id3"
    case .latitude: "latitude lat latitud latitudine breitengrad breite"
    case .longitude: "longitude lon lng long longitud longitudine langengrad laengengrad lange"
    case .point: "geometry wkt geom thegeom"
    case .name:
      "name beaconname alias label title displayname nickname nom nombre nome description desc"
    case .floor: "floor indoorlevel floorlevel floorname level storey etage stockwerk piano"
    case .status: "status"
    case .properties: "properties"
    case .rssi: "rssi signalstrength rss signal"
    case .accuracy: "horizontalaccuracy locationaccuracy gpsaccuracy accuracy hacc"
    case .mac: "mac macaddress macaddr bdaddr"
    case .battery: "battery batterylevel batt"
    case .voltage:
      "voltage batteryvoltage battvoltage batteryvolts volts volt batteryv battv vbatt vbat "
        + "batterymv battmv millivolts mv"
    case .gateway: "gateway gatewayname gatewaymac gwmac"
    case .presence: "presence event eventtype state"
    case .txPower: "txpower measuredpower rssi1m rssiat1m calibratedpower"
    case .time:
      "observedat timestamp datetime time utctime unixtime tst ts seenat scannedat recordedat epoch "
        + "detectedat receivedat scantime"
    case .date: "date day"
    case .scanAge: "bluetoothscanage"
    case .fixAge: "locationage"
    case .speed: "speed"
    case .sightings: "sightings"
    case .flags: "flags"
    case .untimed: "untimed"
    case .firstSeen: "firstseen"
    case .lastSeen: "lastseen lastseenat lastseentime lastseentimestamp lastheard lastdetected"
    case .heardAt: "heardat"
    case .id, .advertisement, .source: ""
    }
  }

  /// Names that mean this field only over a value that it `recognizes`.
  var doubtfulNames: String {
    switch self {
    case .id: "id key identifier identity beacon ibeacon beaconname uuid"
    case .uuid: "proximity guid udid uid region id identifier"
    case .advertisement: "advertisement advertisingdata advdata manufacturerdata rawdata raw data"
    case .point: "loc lonlat lnglat latlon latlng latlong point coordinates coords location gps"
    case .mac: "address id"
    case .status: "state"
    case .source: "source"
    default: ""
    }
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
