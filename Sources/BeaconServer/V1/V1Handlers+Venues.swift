import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import PlanImage
import RestMapping
import RestRouting

extension V1Handlers {
  private typealias Routes = API.Venues

  static let venues = [
    Handler(Routes.list) { call, _ in
      try await call.tagged(VenueList(venues: call.snapshot().venues.all))
    },
    Handler(Routes.venue) { try await $0.tagged($0.snapshot().venues.existing($1.venue)) },
    Handler(Routes.saveVenue) { call, path in
      let edit = try await call.record().decoded(VenueEdit.self).get()
      let (venue, isNew) = try await call.registry.saveVenue(path.venue, edit, by: call.author())
      return try call.json(venue, status: isNew ? 201 : 200)
    },
    Handler(replying: Routes.deleteVenue) { call, path in
      try await call.registry.deleteVenue(path.venue, by: call.author())
      return Done()
    },

    Handler(Routes.saveFloor) { call, path in
      let edit = try await call.record().decoded(FloorEdit.self).get()
      let (floor, isNew) = try await call.registry.saveFloor(path, edit, by: call.author())
      return try call.json(floor, status: isNew ? 201 : 200)
    },
    Handler(replying: Routes.deleteFloor) { call, path in
      try await call.registry.deleteFloor(path)
      return Done()
    },

    Handler(Routes.plan) { call, path in
      let about = try await call.snapshot().venues.existing(path).plan
      if let unchanged = about.flatMap({ call.notModified("\"\($0.tag)\"") }) { return unchanged }
      guard let plan = try await call.registry.plan(on: path) else { throw APIError.noPlan(path) }
      let headers: HTTPHeaders = [
        "Content-Type": plan.type, "ETag": "\"\(plan.tag)\"", "Cache-Control": "no-cache",
        "X-Content-Type-Options": "nosniff",
        // An SVG that is opened by itself is a page, and could run scripts.
        "Content-Security-Policy":
          "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:",
      ]
      return Response(headers: headers, body: .bytes(plan.bytes))
    },
    Handler(replying: Routes.savePlan) { try await $0.registry.setPlan($0.plan(), on: $1) },
    Handler(replying: Routes.deletePlan) { call, path in
      _ = try await call.registry.setPlan(nil, on: path)
      return Done()
    },

    Handler(Routes.zones) { call, path in
      let venues = try await call.snapshot().venues
      _ = try venues.existing(path)
      let zones = venues.zones(on: path)
      let headers: HTTPHeaders = ["Content-Type": Feature.mediaType, "ETag": "\"\(zones.tag)\""]
      return try call.notModified("\"\(zones.tag)\"") ?? call.json(zones.content, headers: headers)
    },
    Handler(replying: Routes.saveZones) { call, path in
      let body = try await Call.object(in: call.body(limit: Limits.zoneBytes, of: "file of zones"))
      let zones = try Result { try Mapper().decode(FloorZones.self, from: body) }
        .mapError { InvalidValue("\($0)") }.get()
      for zone in zones.zones { try zone.checkShape() }
      let tags = call.list(in: "If-Match")?.map {
        $0.trimmingPrefix("W/").trimmingCharacters(in: ["\""])
      }
      return try await call.registry.setZones(
        zones, on: path, ifTagIsIn: tags == ["*"] ? nil : tags)
    },
  ]
}

extension Call {
  /// With a hash of the JSON as its ETag.
  func tagged(_ value: some Encodable) throws -> Response {
    let bytes = Array(try Mapper().encode(value)) + [.newline]
    let tag = "\"\(Hashing.digest(bytes).hex)\""
    return notModified(tag) ?? json(.bytes(bytes), headers: ["ETag": tag])
  }

  fileprivate func plan() async throws -> (about: Venue.Plan, bytes: [UInt8]) {
    let bytes = try await body(limit: Limits.planBytes, of: "plan")
    let image = try Result { () throws(PlanImage.Flaw) in try PlanImage(bytes) }
      .mapError(APIError.init(flaw:)).get()
    let label = request.headers["Content-Type"]?.prefix { $0 != ";" && $0 != " " }.lowercased()
    if let label, label.hasPrefix("image/"), label.replacing("jpg", with: "jpeg") != image.mediaType
    {
      throw APIError.badContentType(
        "The plan is sent as \(label.quoted), but is \(image.mediaType).")
    }
    let about = Venue.Plan(
      type: image.mediaType, width: image.width, height: image.height,
      tag: Hashing.digest(bytes).hex)
    return (about, bytes)
  }
}

extension APIError {
  fileprivate init(flaw: PlanImage.Flaw) {
    self =
      switch flaw {
      case .unknownFormat: .badContentType("The plan is not a PNG, a JPEG or an SVG.")
      case .damaged(let cause): .badRequest("The plan is damaged: \(cause).")
      case .tooLarge(let width, let height):
        .tooLarge(
          "The plan has \(Int(width)) by \(Int(height)) pixels, and the limit is "
            + "\(Int(PlanImage.longestSide)) a side and \(Int(PlanImage.mostPixels / 1e6)) million in all."
        )
      }
  }
}
