import BeaconContract

/// An error in the form of OGC API Features 1.0.
struct OGCError: Encodable {
  let code: String
  let description: String

  init(_ error: APIError) {
    code = error.name
    description = error.reason
  }
}
