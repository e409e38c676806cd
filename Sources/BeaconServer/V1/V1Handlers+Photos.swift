import BeaconContract
import BeaconRegistry
import HTTPServer
import RestRouting

extension V1Handlers {
  static let photos = [
    Handler(API.photo) { call, id in
      let photo = try await call.registry.photo(of: id)
      let tag = "\"\(Hashing.digest(photo.bytes).hex)\""
      let headers: HTTPHeaders = [
        "Content-Type": photo.mediaType, "ETag": tag, "Cache-Control": "no-cache",
        "X-Content-Type-Options": "nosniff",
      ]
      return call.notModified(tag)
        ?? Response(status: 200, headers: headers, body: .bytes(photo.bytes))
    },

    Handler(replying: API.uploadPhoto) { call, id in
      try await call.registry.setPhoto(call.photo(), of: id, by: call.sender())
      return Done()
    },

    Handler(replying: API.deletePhoto) { call, id in
      try await call.registry.setPhoto(nil, of: id, by: call.sender())
      return Done()
    },
  ]
}

extension Call {
  fileprivate func photo() async throws -> Photo {
    guard let type = request.headers["Content-Type"], type.lowercased().hasPrefix("multipart/")
    else { throw APIError.badContentType("Send the photo as multipart/form-data.") }
    let roomForHeaders = 64 << 10
    let form = try await body(limit: Limits.photoBytes + roomForHeaders, of: "photo")
    let parts = try Result { try MultipartPart.parse(body: form, contentType: type) }
      .mapError { APIError.badRequest("The multipart body cannot be read: \($0)") }.get()
    guard let part = parts.first(where: { $0.name == Photo.field }) else {
      throw APIError.badRequest("The form has no field named \(Photo.field.quoted).")
    }
    guard part.bytes.count <= Limits.photoBytes else {
      throw APIError.tooLarge(
        "The photo is larger than the limit of \(Limits.photoBytes >> 20) MiB.")
    }
    guard let photo = try? Photo(bytes: Array(part.bytes)) else {
      throw APIError.badContentType("The photo is neither a JPEG nor a PNG.")
    }
    return photo
  }
}
