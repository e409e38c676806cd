public import Foundation

/// A request, addressed relative to a client's base URL.
public struct HTTPRequest: Sendable {
  /// The verb.
  public var method: HTTPMethod
  /// The path below the base URL, already escaped.
  public var path: String
  /// The query parameters.
  public var query: Query
  /// The header fields.
  public var headers: HTTPHeaders
  /// The body, if there is one.
  public var body: Data?
  /// A file to stream as the body, in place of `body`.
  public var bodyFile: URL?
  /// How long one attempt may take. Nil leaves it to the client.
  public var timeout: Duration?
  /// What a request queue does with this request when the app leaves the foreground.
  public var background = BackgroundPolicy.none
  /// Told what fraction of the body has been sent, from 0 to 1.
  public var progress: (@Sendable (Double) -> Void)?
  /// Whether a successful answer's body goes to a file or a stream, so that middleware sees none.
  public package(set) var isStreamed = false
  package var receiver: (any BodyReceiver)?
  private var declaredSafety: Bool?

  /// Whether sending this twice does no harm. Unless set, true for the idempotent methods.
  public var isSafeToRepeat: Bool {
    get { declaredSafety ?? [.get, .head, .options, .put, .delete].contains(method) }
    set { declaredSafety = newValue }
  }

  /// Makes a request.
  public init(
    _ method: HTTPMethod, _ path: String, query: Query = [:], headers: HTTPHeaders = [:],
    body: Data? = nil
  ) {
    self.method = method
    self.path = path
    self.query = query
    self.headers = headers
    self.body = body
  }
}

/// Takes the body of a successful answer as it arrives. The transport calls it from one thread at
/// a time.
package protocol BodyReceiver: Sendable {
  func begin(_ head: HTTPResponse) throws
  /// Returns how many bytes now wait in memory.
  func receive(_ piece: Data) throws -> Int
}

/// The verb of a request.
public struct HTTPMethod: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  /// The verb as it is sent, such as `GET`.
  public let rawValue: String

  /// Makes a verb from its spelling on the wire.
  public init(rawValue: String) {
    self.rawValue = rawValue
  }

  /// Reads a resource.
  public static let get = HTTPMethod(rawValue: "GET")
  /// Reads a resource's headers.
  public static let head = HTTPMethod(rawValue: "HEAD")
  /// Submits a body to a resource.
  public static let post = HTTPMethod(rawValue: "POST")
  /// Replaces a resource.
  public static let put = HTTPMethod(rawValue: "PUT")
  /// Changes part of a resource.
  public static let patch = HTTPMethod(rawValue: "PATCH")
  /// Removes a resource.
  public static let delete = HTTPMethod(rawValue: "DELETE")
  /// Asks what a resource allows.
  public static let options = HTTPMethod(rawValue: "OPTIONS")

  /// The verb as it is sent.
  public var description: String { rawValue }
}

/// What a request queue does with a request when the app leaves the foreground.
public enum BackgroundPolicy: Sendable {
  /// Nothing: the request runs for as long as the system lets the app run.
  case none
  /// The request is cancelled.
  case cancel
  /// The request goes on, and on iOS asks the system for time to finish.
  case `continue`
  /// The request waits for the foreground. If it has begun, it is stopped and sent again later,
  /// unless it is not safe to repeat: then it continues.
  case requeue
}

/// Why a request or its body could not be made or read.
package struct RequestError: LocalizedError, CustomStringConvertible {
  package let description: String
  package var errorDescription: String? { description }

  package init(_ description: String) {
    self.description = description
  }
}

extension FileHandle {
  /// Opens a file to send. Foundation's own error names neither the file nor the cause.
  package static func reading(_ file: URL) throws -> FileHandle {
    func failure(_ cause: String) -> RequestError {
      RequestError("cannot read \(file.path): \(cause)")
    }
    guard file.isFileURL else { throw failure("not a file URL") }
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    let descriptor = open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard descriptor >= 0 else { throw failure(String(cString: strerror(errno))) }
    let handle = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
    // The App Store asks for a privacy manifest from an app that calls `fstat`.
    let kind = try? file.resolvingSymlinksInPath().resourceValues(forKeys: [.isRegularFileKey])
    guard kind?.isRegularFile == true else {
      throw failure("not a regular file")
    }
    return handle
  }
}
