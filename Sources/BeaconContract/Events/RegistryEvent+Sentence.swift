import Foundation
import RestMapping

extension RegistryEvent {
  /// The event in words. All that a user wrote passes through `quote`.
  package func sentence(quoting quote: (String) -> String) -> String {
    var subject = data.gateway == nil ? "Beacon" : "Gateway"
    var id = data.gateway.map(quote) ?? data.beacon?.description ?? ""
    if let name = data.name {
      id = "\(quote(name)) (\(data.beacon.map { "\($0.major):\($0.minor)" } ?? id))"
    }
    var place = [data.zone.map(quote), data.floor.map { "floor \(quote($0))" }]
    place.append(data.venue.map(quote))
    var predicate = predicate
    if type == .zoneEntered || type == .zoneLeft {
      subject = "Tag"
      predicate += " \(place.removeFirst() ?? "a zone")"
    }
    let parts = place.compactMap(\.self)
    let whereabouts = parts.isEmpty ? "" : " Where: \(parts.joined(separator: ", "))."
    return "\(subject) \(id) \(predicate).\(whereabouts)"
  }

  private var predicate: String {
    let levels = [data.battery.map { "\($0)%" }, data.voltage.map { "\($0) V" }].compactMap(\.self)
    let level = levels.isEmpty ? "" : ": " + levels.joined(separator: ", ")
    let lastSeen = data.lastSeen.map { "; last heard \(ISO8601.string(from: $0).prefix(19))Z" }
    return switch type {
    case .lowBattery: "has a low battery\(level)"
    case .silent: "is silent\(lastSeen ?? "")"
    case .moved: "has moved"
    case .misplaced: "is heard far from its surveyed position"
    case .shared: "shares its identity with another device"
    case .recovered where data.problem == Kind.lowBattery.problem:
      "no longer has a low battery\(level)"
    case .recovered where data.problem == Kind.silent.problem: "is heard again"
    case .recovered: "no longer counts as \(data.problem ?? "faulty")"
    case .gatewayOffline: "is offline\(lastSeen ?? "")"
    case .gatewayOnline: "is online"
    case .zoneEntered: "entered"
    case .zoneLeft: "left"
    default: "had the event \(type.rawValue)"
    }
  }
}
