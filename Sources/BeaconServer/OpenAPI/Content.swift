/// What a body holds, and the media types that it may travel as.
struct Content: Sendable {
  let schema: Schema
  /// Empty for JSON, as the route's dialect labels it.
  var mediaTypes: [String] = []
}
