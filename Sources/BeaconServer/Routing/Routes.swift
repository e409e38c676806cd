extension Handler {
  /// Every route that the server answers, a line for each folder.
  static let all: [Handler] = [
    CouchDBHandlers.all,
    V1Handlers.all,
    IchnaeaHandlers.all,
    MapHandlers.all,
    OperationsHandlers.all,
  ].flatMap { $0 }
}
