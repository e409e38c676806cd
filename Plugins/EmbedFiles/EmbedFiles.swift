import Foundation
import PackagePlugin

/// Carries a target's files, other than its Swift, in the binary. The target gets
/// `embeddedFiles: [String: Data]`, by each file's name without its folder.
@main
struct EmbedFiles: BuildToolPlugin {
  func createBuildCommands(context: PluginContext, target: any Target) -> [Command] {
    let files = (target.sourceModule?.sourceFiles.map(\.url) ?? [])
      .filter { $0.pathExtension != "swift" }.sorted { $0.path < $1.path }
    for (name, namesakes) in Dictionary(grouping: files, by: \.lastPathComponent)
    where namesakes.count > 1 {
      Diagnostics.error("\(target.name) has several files named \(name); rename all but one")
    }
    let script = context.package.directoryURL.appending(path: "Plugins/EmbedFiles/embed.sh")
    let output = context.pluginWorkDirectoryURL.appending(path: "EmbeddedFiles.swift")
    return [
      .buildCommand(
        displayName: "Embedding the files of \(target.name)", executable: URL(filePath: "/bin/sh"),
        arguments: ([script, output] + files).map(\.path), inputFiles: [script] + files,
        outputFiles: [output])
    ]
  }
}
