import Foundation
import RestClient

guard let url = URL(string: CommandLine.arguments[1]) else { fatalError("give the server's URL") }

struct Place: Codable, Identifiable {
  struct Geometry: Codable { let coordinates: [Double] }  // longitude first
  struct Value: Codable { let name: String }
  let id: String, geometry: Geometry, value: Value
}
let places: [Place] = try await Client(url).get(
  "places/_design/main/_spatial/points", query: ["bbox": "0,-10,50,50"], at: "rows")

for place in places { print(place.id, place.value.name, place.geometry.coordinates) }
