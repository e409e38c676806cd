import Foundation

/// The files of the map's page. A new one goes in the folder of its topic, and is listed nowhere.
package enum MapPage {
  /// By name alone: all are served side by side, so a script's `"../folder/x.js"` is `"./x.js"`.
  package static var files: [String: [UInt8]] {
    Dictionary(
      uniqueKeysWithValues: embeddedFiles.map { name, data in
        guard name.hasSuffix(".js") else { return (name, Array(data)) }
        let script = String(decoding: data, as: UTF8.self).replacingOccurrences(
          of: #""\.\./[\w-]+/([\w-]+\.js)""#, with: #""./$1""#, options: .regularExpression)
        return (name, Array(script.utf8))
      })
  }
}
