import RestRouting

extension API {
  /// The page for browsers, and what only that page asks for.
  package enum Map {
    package static let page = Endpoint<NoInput, Void, String>(
      .get, "map", .open, dialect: .page, "The map page")
    package static let file = Endpoint<RawInput, Void, String>(
      .get, "map/{file}", .open, dialect: .page, "A script or style sheet of the map page")
    package static let role = Endpoint<NoInput, Void, String>(
      .get, "map/role", .role(.read), dialect: .page, "The role of the key, for the map page")
    package static let download = Endpoint<MapDownload, Void, String>(
      .get, "map/download", .role(.read), dialect: .page, "The map page's selection as a file")

    static let all = [page.operation, file.operation, role.operation, download.operation]
  }
}
