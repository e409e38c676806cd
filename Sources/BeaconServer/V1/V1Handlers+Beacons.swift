import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestMapping
import RestRouting

extension V1Handlers {
  static let beacons = [
    Handler(API.beacon) { call, id in
      try await call.row(of: id, in: call.registry.document(DocumentID(id)))
    },

    Handler(API.replaceBeacon) { call, id in
      let edit = try await call.edit(of: id)
      let outcome = try await call.registry.apply(
        .replace(id, with: edit, if: call.precondition), by: call.author())
      let row = try call.row(of: id, in: outcome.document, status: outcome.isCreated ? 201 : 200)
      return call.warningOfTags(in: [edit], row)
    },

    Handler(API.editBeacon) { call, id in
      let edit = try await call.edit(of: id)
      let outcome = try await call.registry.apply(
        .edit(id, with: edit, if: call.precondition), by: call.author())
      return try call.warningOfTags(in: [edit], call.row(of: id, in: outcome.document))
    },

    Handler(replying: API.deleteBeacon) { call, id in
      _ = try await call.registry.apply(.delete(id, if: call.precondition), by: call.author())
      return Done()
    },

    Handler(API.register) { call, _ in
      let (registrations, keepsExisting) = try await call.registrations()
      let receipt = try await call.registry.register(
        registrations, keepingExisting: keepsExisting, by: call.author())
      return try call.warningOfTags(
        in: registrations.lazy.compactMap { try? $0.get().edit }, call.json(receipt))
    },
  ]
}

extension Call {
  /// A `BeaconBatch`, of which each item can fail alone.
  func registrations() async throws -> ([Result<Registration, InvalidValue>], keepsExisting: Bool) {
    let body = try await object()
    let items = try body.batch(BeaconBatch.CodingKeys.beacons.rawValue)
    let keepsExisting = try body[BeaconBatch.CodingKeys.keepExisting.rawValue]?
      .decoded(Bool?.self).get()
    return (items.map { $0.decoded(Registration.self) }, keepsExisting == true)
  }

  /// The body may repeat the path's identity. Another would be an edit that silently did nothing.
  fileprivate func edit(of id: BeaconID) async throws -> BeaconEdit {
    let record = try await record()
    let agrees = [
      record["id"].map { $0.string.flatMap(BeaconID.init) == id },
      record["uuid"].map { $0.string.flatMap { try? UUID(parsing: $0) } == id.uuid },
      record["major"].map { $0.int == Int(id.major) },
      record["minor"].map { $0.int == Int(id.minor) },
    ]
    guard !agrees.contains(false) else {
      throw APIError.badRequest(
        "The body names another beacon than the path. An identity cannot be changed: register the new one."
      )
    }
    return try record.decoded(BeaconEdit.self).get()
  }
}

/// A beacon's ETag is its revision, a dot, and a hash of its row. `If-None-Match` compares all of
/// it. `If-Match` compares the revision alone, so that sightings never make an edit conflict.
extension Call {
  fileprivate func row(of id: BeaconID, in document: Document, status: Int = 200) throws -> Response
  {
    guard let beacon = try document.beacon() else { throw APIError.unknown(id) }
    let row = Array(try Mapper().encode(beacon.row)) + [.newline]
    let tag = "\"\(beacon.revision.text).\(Hashing.digest(row).prefix(8).hex)\""
    if isRead, let unchanged = notModified(tag) {
      return unchanged
    }
    var headers: HTTPHeaders = ["ETag": tag]
    if status == 201 { headers["Location"] = baseURL + API.beacon.link(id) }
    return json(.bytes(row), status: status, headers: headers)
  }

  fileprivate var precondition: Mutation.Precondition {
    let mustBeNew = list(in: "If-None-Match") == ["*"]
    let revisions = list(in: "If-Match")?.map { tag in
      String(tag.trimmingPrefix("W/").trimmingCharacters(in: ["\""]).prefix { $0 != "." })
    }
    return { current in
      guard let current else { return revisions == nil }
      return !mustBeNew && revisions?.contains { $0 == "*" || $0 == current.text } ?? true
    }
  }
}
