import Foundation

/// Where the page gets Leaflet: from this machine if it is installed, else from a pinned address.
struct Leaflet {
  private static let pinned = "https://unpkg.com/leaflet@1.7.1/dist/leaflet"
  private static let pinnedTags = """
    <link rel="stylesheet" href="\(pinned).css" crossorigin="anonymous" integrity="sha512-\
    xodZBNTC5n17Xt2atTPuE1HxjVMSvLVW9ocqUKLsCC5CXdbqCmblAshOMAS6/keqq/sMZMZ19scR4PsZChSR7A==">
    <script defer src="\(pinned).js" crossorigin="anonymous" integrity="sha512-\
    XQoYMqMTK8LvdxXYG3nZ448hOEQiglfqkJs1NOQV44cWnUrBc8PkAOcXy20w0vlaXaVUearIOBhiXZ5V3ynxwA==">\
    </script>
    """
  private static let localTags = """
    <link rel="stylesheet" href="map/leaflet.css">
    <script defer src="map/leaflet.js"></script>
    """

  /// What the server is to serve; empty when Leaflet is not installed.
  let files: [String: [UInt8]]

  init(directory: String) {
    func read(_ name: String) -> [UInt8]? {
      (try? Data(contentsOf: URL(filePath: directory).appending(path: name))).map(Array.init)
    }
    if let script = read("leaflet.min.js") ?? read("leaflet.js"), let style = read("leaflet.css") {
      files = ["leaflet.js": script, "leaflet.css": style]
    } else {
      files = [:]
    }
  }

  var tags: String { files.isEmpty ? Self.pinnedTags : Self.localTags }

  /// What a Content-Security-Policy must allow for the file with this extension.
  func sources(_ fileExtension: String) -> String {
    files.isEmpty ? "'self' \(Self.pinned).\(fileExtension)" : "'self'"
  }
}
