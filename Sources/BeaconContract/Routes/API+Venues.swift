package import RestRouting

extension API {
  /// Venues, their floors, and each floor's plan and zones.
  package enum Venues {
    package static let list = Endpoint<NoInput, Void, VenueList>(
      .get, "v1/venues", .role(.read), "List venues with their floors")
    package static let venue = Endpoint<VenuePath, Void, Venue>(
      .get, "v1/venues/{venue}", .role(.read), "Read a venue with its floors")
    package static let saveVenue = Endpoint<VenuePath, VenueEdit, Venue>(
      .put, "v1/venues/{venue}", .editor, statuses: [200, 201], "Make or change a venue")
    package static let deleteVenue = Endpoint<VenuePath, Void, Done>(
      .delete, "v1/venues/{venue}", .role(.admin), "Delete a venue, and keep its beacons")

    package static let saveFloor = Endpoint<FloorPath, FloorEdit, Venue.Floor>(
      .put, "v1/venues/{venue}/floors/{floor}", .editor, statuses: [200, 201],
      "Make a floor, or change its ordinal or where its plan lies")
    package static let deleteFloor = Endpoint<FloorPath, Void, Done>(
      .delete, "v1/venues/{venue}/floors/{floor}", .editor,
      "Delete a floor's record, plan, zones and survey")

    package static let plan = Endpoint<FloorPath, Void, [UInt8]>(
      .get, "v1/venues/{venue}/floors/{floor}/plan", .role(.read), "Read a floor's plan")
    package static let savePlan = Endpoint<FloorPath, [UInt8], Venue.Floor>(
      .put, "v1/venues/{venue}/floors/{floor}/plan", .editor, "Set a floor's plan")
    package static let deletePlan = Endpoint<FloorPath, Void, Done>(
      .delete, "v1/venues/{venue}/floors/{floor}/plan", .editor, "Delete a floor's plan")

    package static let zones = Endpoint<FloorPath, Void, FloorZones>(
      .get, "v1/venues/{venue}/floors/{floor}/zones", .role(.read), "Read a floor's zones")
    package static let saveZones = Endpoint<FloorPath, FloorZones, Venue.Floor>(
      .put, "v1/venues/{venue}/floors/{floor}/zones", .editor, "Replace a floor's zones")

    static let all = [
      list.operation, venue.operation, saveVenue.operation, deleteVenue.operation,
      saveFloor.operation, deleteFloor.operation, plan.operation, savePlan.operation,
      deletePlan.operation, zones.operation, saveZones.operation,
    ]
  }

  /// What surveys have taught.
  package enum Surveys {
    package static let report = Endpoint<VenuePath, Void, SurveyReport>(
      .get, "v1/venues/{venue}/survey", .role(.read), "Read a survey's size and measured accuracy")
    package static let delete = Endpoint<VenuePath, Void, Done>(
      .delete, "v1/venues/{venue}/survey", .editor, "Forget what a venue's surveys taught")
    package static let coverage = Endpoint<FloorPath, Void, Coverage>(
      .get, "v1/venues/{venue}/floors/{floor}/coverage", .role(.read),
      "List a floor's surveyed cells")
    package static let model = Endpoint<VenuePath, Void, [UInt8]>(
      .get, "v1/venues/{venue}/model", .role(.read), "Download a venue's radio maps")
    package static let resetRadioMap = Endpoint<BeaconID, Void, Done>(
      .delete, "v1/beacons/{id}/radio-map", .editor, "Forget what surveys taught of a beacon")

    static let all = [
      report.operation, delete.operation, coverage.operation, model.operation,
      resetRadioMap.operation,
    ]
  }
}

package struct VenuePath: EndpointInput, Hashable {
  package let venue: String

  package init(_ venue: String) {
    self.venue = venue
  }

  package init(pathValues: [String], query: Query) throws {
    venue = pathValues[0]
    try venue.checkAsLabel("venue")
  }

  package var pathValues: [String] { [venue] }
}

package struct FloorPath: EndpointInput, Hashable {
  package let venue: String
  package let floor: String

  package init(venue: String, floor: String) {
    (self.venue, self.floor) = (venue, floor)
  }

  package init(pathValues: [String], query: Query) throws {
    venue = try VenuePath(pathValues: pathValues, query: query).venue
    floor = pathValues[1]
    try floor.checkAsLabel("floor")
  }

  package var pathValues: [String] { [venue, floor] }
}
