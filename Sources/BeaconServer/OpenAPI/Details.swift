import BeaconContract

/// What a body holds, and the media types that it may travel as.
struct Content: Sendable {
  let schema: Schema
  /// Empty for JSON, as the route's dialect labels it.
  var mediaTypes: [String] = []
}

/// What the description of a route needs beyond its `Endpoint`.
struct Details: Sendable {
  var body: Content?
  var reply: Content?
  /// Statuses beyond those that follow from the route's access, path and body.
  var statuses: [Int] = []
  /// Whether `If-Match` guards it.
  var isGuarded = false

  private static let all = Dictionary(
    uniqueKeysWithValues: (registry + venues + gateways + surveys + history + repair + ichnaea
      + couchDB
      + ogc + map)
      .map {
        ($0.0.name, $0.1)
      })

  private static let registry: [(APIOperation, Details)] = [
    (API.beacon.operation, Details(statuses: [304])),
    (API.replaceBeacon.operation, Details(statuses: [412], isGuarded: true)),
    (API.editBeacon.operation, Details(statuses: [412], isGuarded: true)),
    (API.deleteBeacon.operation, Details(statuses: [412], isGuarded: true)),
    (API.photo.operation, Details(reply: .photo, statuses: [304])),
    (API.uploadPhoto.operation, Details(body: .photoForm)),
    (API.changes.operation, Details(statuses: [404])),
    (API.metrics.operation, Details(reply: .text("text/plain"))),
    (API.openAPI.operation, Details(reply: Content(schema: .anyObject))),
  ]

  private static let map: [(APIOperation, Details)] = [
    (API.Map.page.operation, Details(reply: .text("text/html"), statuses: [304])),
    (API.Map.file.operation, Details(reply: .mapFile, statuses: [304])),
    (API.Map.role.operation, Details(to: .object(["role": .role, "edits": .array(.string)]))),
    (API.Map.download.operation, Details(reply: .download)),
    (
      API.Map.read.operation,
      Details(
        body: Content(schema: .bytes, mediaTypes: ["application/octet-stream"]),
        reply: Content(schema: .anyObject.noting("The file's items, and the reader's messages")))
    ),
  ]
}

extension Details {
  /// The route's entry here, completed from the models that it names.
  init(of operation: APIOperation) {
    func content(of model: Any.Type) -> Content? {
      (model as? any Described.Type).map { Content(schema: $0.schema) }
    }
    self = Self.all[operation.name] ?? Details()
    body = body ?? content(of: operation.body)
    reply = reply ?? content(of: operation.reply)
  }

  init(from body: Schema? = nil, to reply: Schema, statuses: [Int] = []) {
    self.init(
      body: body.map { Content(schema: $0) }, reply: Content(schema: reply), statuses: statuses)
  }
}

extension Content {
  fileprivate static func text(_ mediaTypes: String...) -> Content {
    Content(schema: .string, mediaTypes: mediaTypes)
  }

  fileprivate static let mapFile = text("text/javascript", "text/css", "text/html", "image/svg+xml")
  fileprivate static let download = Content(
    schema: .any.noting("What `beacon export` writes"), mediaTypes: ["text/csv", Feature.mediaType])
  fileprivate static let photo = Content(schema: .bytes, mediaTypes: ["image/jpeg", "image/png"])
  fileprivate static let photoForm = Content(
    schema: .object([Photo.field: .bytes.noting("A JPEG or PNG")]),
    mediaTypes: ["multipart/form-data"])
}
