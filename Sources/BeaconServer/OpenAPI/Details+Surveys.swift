import BeaconContract

extension Details {
  static let surveys: [(APIOperation, Details)] = [
    (API.Surveys.report.operation, Details(statuses: [304])),
    (API.Surveys.coverage.operation, Details(statuses: [304])),
    (
      API.Surveys.model.operation,
      Details(
        reply: Content(schema: .bytes, mediaTypes: ["application/octet-stream"]), statuses: [304])
    ),
  ]
}

extension SurveyReport: Described {
  static let schema = Schema.object([
    "readings": .count, "devices": .count,
    "floors": .array(.object(["floor": .string, "cells": .count, "thin_cells": .count])),
    "accuracy?": .object([
      "scans": .count, "median_error": .number, "error_95": .number, "median_radius": .number,
      "right_floor": .number(0...1),
    ]).noting("In metres, from minutes of the survey that are left out in turn"),
  ]).named("Survey")
}

extension Coverage: Described {
  static let schema = Schema.object([
    "cell_size": .number.noting("Metres"),
    "cells": .array(
      .object(["center": .position, "readings": .count, "devices": .count, "thin": .boolean])),
  ]).named("Coverage")
}
