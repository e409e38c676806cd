import Arguments
import BeaconClient

struct PhotoCommand: ServerCommand {
  static let name = "photo"
  static let summary = "Set, fetch or delete the photo of where a beacon is installed."
  static let details = """
    A photo is a JPEG or PNG of up to \(Limits.photoBytes >> 20) MiB. Whoever can read the \
    registry can see it.
    """
  static let examples = [
    "beacon photo \"Gift shop\" shelf.jpg", "beacon photo \"Gift shop\" --output copy.jpg",
    "beacon photo \"Gift shop\" --delete",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  @Argument("FILE", "The photo to upload; - is standard input.") var upload: InputFile?
  @Option("output", "Save the photo here, not to standard output.", value: "FILE", short: "o")
  var destination: String?
  @Flag("delete", "Delete the photo.") var isDeleting: Bool
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard [upload != nil, destination != nil, isDeleting].count(where: \.self) <= 1 else {
      throw UsageError("give only one of FILE, --output and --delete")
    }
    let photo = try upload.map(Self.read)
    let id = try await reference.id(asking: client)
    if let photo {
      try await client.setPhoto(photo, of: id)
      try Output.standard.print("Set the photo of \(id).")
    } else if isDeleting {
      try await client.deletePhoto(of: id)
      try Output.standard.print("Deleted the photo of \(id).")
    } else {
      try await Output.writing(to: destination) { output in
        guard !output.isTerminal else {
          throw UsageError("give a FILE to upload, or --output FILE to save the photo")
        }
        try await output.write(client.photo(of: id).bytes)
      }
    }
  }

  private static func read(_ file: InputFile) throws -> Photo {
    let bytes = try file.bytes(limit: Limits.photoBytes)
    guard let photo = try? Photo(bytes: bytes) else {
      throw CommandFailure("\(file) is neither a JPEG nor a PNG; convert it to one of those")
    }
    return photo
  }
}
