import Arguments
import BeaconClient

/// Whether to ask the registry or the offline copy.
struct SourceOptions: OptionGroup {
  @Flag("offline", "Answer from the copy that 'beacon sync' keeps, with no network.")
  var isOffline: Bool

  /// The copy, if that is what was asked for.
  func copy(of client: BeaconClient, answering filter: BeaconFilter = BeaconFilter()) async throws
    -> OfflineCopy?
  {
    isOffline ? try await LocalData(for: client).copy(answering: filter) : nil
  }
}
