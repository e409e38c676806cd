import Foundation

/// Changing a beacon needs an `admin` key.
extension BeaconClient {
  /// Registers beacons, or updates those that are known. A bad one never sinks the rest.
  @discardableResult
  public func register(_ beacons: [Registration]) async throws -> Receipt {
    try await Receipt(sending: beacons) {
      try await send(API.register, body: BeaconBatch(beacons: $0), isSafeToRepeat: true)
    }
  }

  /// A beacon and the tag of its record. Pass the tag as `ifMatch` to a write, which then fails
  /// with status 412 if someone else has changed the record meanwhile.
  public func taggedBeacon(_ id: BeaconID) async throws -> (beacon: Beacon, etag: String) {
    let request = API.beacon.request(id)
    let response = try await translatingRefusals { try await http.perform(request) }
    guard let etag = response.headers["ETag"],
      let beacon = try? http.mapper.decode(Beacon.self, from: response.body)
    else {
      throw ClientError(
        .invalidResponse, "the answer is not a beacon with an ETag", request: request,
        url: http.baseURL, response: response)
    }
    return (beacon, etag)
  }

  /// Changes the fields of a known beacon that `edit` names.
  @discardableResult
  public func edit(_ id: BeaconID, _ edit: BeaconEdit, ifMatch etag: String? = nil) async throws
    -> Beacon
  {
    try await fetch(API.editBeacon.request(id, body: edit).guarded(by: etag))
  }

  /// Makes `record` all that the owner says of a beacon, registering it if it is unknown.
  @discardableResult
  public func replace(_ id: BeaconID, with record: BeaconEdit, ifMatch etag: String? = nil)
    async throws -> Beacon
  {
    try await fetch(API.replaceBeacon.request(id, body: record).guarded(by: etag))
  }

  /// Deletes a beacon with its sightings and its photo.
  public func delete(_ id: BeaconID, ifMatch etag: String? = nil) async throws {
    let _: Done = try await fetch(API.deleteBeacon.request(id).guarded(by: etag))
  }

  /// A beacon's installation photo. Throws an `APIError` with status 404 if it has none.
  public func photo(of id: BeaconID) async throws -> Photo {
    let response = try await translatingRefusals { try await http.perform(API.photo.request(id)) }
    return try Photo(bytes: Array(response.body))
  }

  /// Sets a beacon's installation photo. `progress` is told what fraction has been sent.
  public func setPhoto(
    _ photo: Photo, of id: BeaconID, progress: (@Sendable (Double) -> Void)? = nil
  ) async throws {
    var request = API.uploadPhoto.request(id)
    request.isSafeToRepeat = true
    request.progress = progress
    let body: Multipart = [.data(Photo.field, Data(photo.bytes), type: photo.mediaType)]
    _ = try await translatingRefusals { try await http.upload(body, with: request) }
  }

  /// Deletes a beacon's installation photo.
  public func deletePhoto(of id: BeaconID) async throws {
    _ = try await send(API.deletePhoto, id)
  }
}

extension HTTPRequest {
  fileprivate func guarded(by etag: String?) -> HTTPRequest {
    guard let etag else { return self }
    var request = self
    request.headers["If-Match"] = etag
    // A repeat would take the first attempt's change for someone else's.
    request.isSafeToRepeat = false
    return request
  }
}
