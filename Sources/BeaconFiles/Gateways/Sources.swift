import BeaconContract
import Foundation
import RestMapping

/// A make of gateway. It rewrites its own messages as records that the general reader gets right.
protocol GatewaySource {
  /// Nil for a message that is not its own.
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]?
}

/// Theengs Gateway and OpenMQTTGateway, which share a decoder.
enum Theengs: GatewaySource {
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]? {
    guard message["model_id"] == "IBEACON" || message["mfid"] != nil || topic.has("BTtoMQTT")
    else { return nil }
    var record = message
    // The decoder takes both for signed 16-bit numbers.
    for key in ["major", "minor"] {
      guard let number = record.number(key), (-32_768..<0).contains(number) else { continue }
      record[key] = .number(JSONNumber(number + 65_536))
    }
    // `volt` is the power byte, whenever that is not negative.
    if record.number("volt") == 0 { record["volt"] = nil }
    if let time = record["UTCtime"]?.string, !time.hasSuffix("Z") {
      record["UTCtime"] = .string(time + "Z")
    }
    return [.record(record.withoutUnsetClock("UTCtime", "unixtime"))]
  }
}

/// ESPresense gives a decimal identity in `id`, a fractional `rssi`, and `batt` or `mV`.
enum ESPresense: GatewaySource {
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]? {
    let isReading = message["rssi@1m"] != nil && message["rssi"] != nil && message["id"] != nil
    guard isReading || topic.has("espresense") else { return nil }
    guard message["rssi"] != nil, let id = message["id"]?.string else { return [.other(.status)] }
    // Ids of its own making have a kind and a colon, or are the address.
    let isAlias = !id.contains(":") && MACAddress(id) == nil
    return [.record(message, otherwise: isAlias ? .alias : .otherDevice)]
  }
}

/// Tasmota's iBeacon driver writes hexadecimal, and an RSSI of 0 once a beacon has gone.
enum Tasmota: GatewaySource {
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]? {
    var record = message
    // Older versions put the UUID in the key.
    if let (key, value) = message.first(where: { $0.key.hasPrefix("IBEACON") }),
      let reading = value.object, reading["RSSI"] != nil
    {
      record[key] = nil
      if UUID(spelled: key.dropping("IBEACON_")) != nil {
        record["UID"] = .string(key.dropping("IBEACON_"))
      }
      for (key, value) in reading { record[key] = value }
    } else if message["PERSEC"] == nil, message["UID"] == nil || message["STATE"] == nil {
      return nil
    }
    guard record["RSSI"] != nil else { return nil }
    guard record.number("RSSI") != 0, record["STATE"] != "OFF" else { return [.other(.gone)] }
    for key in ["MAJOR", "MINOR"] {
      guard let number = record[key]?.string.flatMap({ Int($0, radix: 16) }) else { continue }
      record[key] = .number(JSONNumber(number))
    }
    return [.record(record.withoutUnsetClock("Time"))]
  }
}

/// Minew's gateways send a list that begins with the gateway itself.
enum Minew: GatewaySource {
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]? {
    guard message["mac"] != nil else { return nil }
    if message["type"] == "Gateway", message["timestamp"] != nil {
      return message["mac"].flatMap(GatewayReader.Entry.sender).map { [$0] }
    }
    guard message["rssi"] != nil,
      message["ibeaconUuid"] != nil || (message["bleName"] != nil && message["type"] != nil)
    else { return nil }
    return [.record(message.withoutUnsetClock("timestamp"))]
  }

  /// An iBeacon frame tells no battery, and captures show 0 in its place. People also save these
  /// records as tables, so this is asked of each row.
  static func meansUnknown(battery: String, in row: Row) -> Bool {
    NumberCell.decimal(battery) == 0 && row.has("ibeaconuuid")
  }
}

/// Ingics' gateways send lines of `$TYPE,address,gateway,rssi,frame[,time]`, bare or in a list.
enum Ingics: GatewaySource {
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]? {
    guard let lines = message["data"]?.array, lines.first?.string.flatMap(read) != nil else {
      return nil
    }
    return lines.flatMap { read(line: $0.text) ?? [.other(.status)] }
  }

  static func read(line: String) -> [GatewayReader.Entry]? {
    guard line.hasPrefix("$") else { return nil }
    let parts = line.split(separator: ",", omittingEmptySubsequences: false).map {
      String($0).trimmed
    }
    guard parts.count > 1, parts[0].count == 5, MACAddress(parts[1]) != nil else { return nil }
    let sender = parts.count > 2 ? GatewayReader.Entry.sender(.string(parts[2])) : nil
    guard parts[0] != "$HBRP" else { return (sender.map { [$0] } ?? []) + [.other(.status)] }
    guard parts.count >= 5, let sender else {
      return [.damaged("the line lacks its gateway, signal strength or frame")]
    }
    let record = JSONObject(
      zip(
        ["mac", "gateway", "rssi", "advertisement", "time"], parts.dropFirst().map { .string($0) })
    )
    return [sender, .frame(in: record.withoutUnsetClock("time"), under: "advertisement")]
  }
}

/// Ruuvi Gateway sends raw frames: over MQTT one at a time, and over HTTP keyed by address.
enum Ruuvi: GatewaySource {
  static func read(_ message: JSONObject, on topic: Topic) -> [GatewayReader.Entry]? {
    guard let sender = message["gw_mac"].flatMap(GatewayReader.Entry.sender) else { return nil }
    func entry(_ reading: JSONObject, address: String?) -> GatewayReader.Entry {
      var record = reading.withoutUnsetClock("ts", "timestamp")
      record["mac"] = address.flatMap(MACAddress.init).map { .string($0.description) }
      // Free text, in no stated order.
      record["coords"] = nil
      return .frame(in: record, under: "data")
    }
    if let tags = message["tags"]?.object {
      return [sender] + tags.map { entry($0.value.object ?? [:], address: $0.key) }
    }
    guard message["data"]?.string != nil else { return nil }
    return [sender, entry(message, address: message["mac"]?.string ?? topic.levels.last)]
  }
}

extension GatewayReader.Entry {
  fileprivate static func sender(_ address: JSONValue) -> Self? {
    MACAddress(address.text).map { .sender(id: $0.description) }
  }

  fileprivate static func frame(in record: JSONObject, under key: String) -> Self {
    let digits = record[key]?.text ?? ""
    if (try? Advertisement(hex: digits)) != nil { return .record(record) }
    let isCut = digits.uppercased().contains("FF4C000215")
    return isCut ? .damaged("the iBeacon frame is incomplete") : .other(.otherDevice)
  }
}

extension JSONObject {
  fileprivate func number(_ key: String) -> Double? {
    self[key].flatMap { NumberCell.decimal($0.text) }
  }

  /// Until it has reached a time server, a gateway counts from 1970 or 2000.
  fileprivate func withoutUnsetClock(_ keys: String...) -> JSONObject {
    var record = self
    for key in keys {
      guard let text = record[key]?.text,
        let seconds = ISO8601.date(from: text)?.timeIntervalSince1970 ?? Double(text), seconds < 1e9
      else { continue }
      record[key] = nil
    }
    return record
  }
}
