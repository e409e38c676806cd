extension Handler {
  /// Every route that the server answers, a line for each folder.
  static let all: [Handler] = [
    CouchDBHandlers.all,
    V1Handlers.all,
    IchnaeaHandlers.all,
    MapHandlers.all,
    OGCHandlers.all,
    OpenAPI.handlers,
    OperationsHandlers.all,
  ].flatMap { $0 }
}
