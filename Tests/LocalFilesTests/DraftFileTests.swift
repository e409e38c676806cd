import Foundation
import LocalFiles
import TestSupport
import Testing

@Suite struct DraftFileTests {
  let folder: TemporaryDirectory

  init() throws {
    folder = try TemporaryDirectory()
    let files = FileManager.default
    try files.createDirectory(at: folder["real/sub"], withIntermediateDirectories: true)
    try "old".write(to: folder["kept"], atomically: false, encoding: .utf8)
    let links = [
      "deep": "real/sub", "link": "kept", "real/up": "../link", "dangling": "real/new",
      "absolute": folder["kept"].path, "loop": "loop",
    ]
    for (name, target) in links {
      try files.createSymbolicLink(atPath: folder[name].path, withDestinationPath: target)
    }
  }

  func save(as name: String) throws {
    let draft = try DraftFile(for: "\(folder.url.path)/\(name)")
    try FileHandle(fileDescriptor: draft.descriptor).write(contentsOf: Data("new".utf8))
    try draft.publish()
  }

  @Test(arguments: [
    ("kept", "kept"), ("link", "kept"), ("real/up", "kept"), ("absolute", "kept"),
    ("dangling", "real/new"), ("deep/../kept", "real/kept"),
  ])
  func writesTheFileThatTheSystemWouldOpen(name: String, file: String) throws {
    try save(as: name)
    #expect(try String(contentsOf: folder[file], encoding: .utf8) == "new")
  }

  @Test(arguments: ["absent/../kept", "kept/", "link/", "absent/", "loop"])
  func refusesANameThatLeadsNowhere(name: String) throws {
    #expect(throws: WriteFailure.self) { try save(as: name) }
    #expect(try String(contentsOf: folder["kept"], encoding: .utf8) == "old")
  }
}
