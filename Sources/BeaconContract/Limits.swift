/// What a registry refuses to go beyond.
public enum Limits {
  /// Bytes in a request body, after gunzip.
  public static let bodyBytes = 32 << 20
  /// Items in one batch of sightings, beacons, documents or ids.
  public static let batchItems = 50_000
  /// Levels of arrays and objects in JSON.
  public static let nesting = 64
  /// Bytes in one document or beacon record.
  public static let documentBytes = 1 << 20
  /// Bytes in one photo.
  public static let photoBytes = 10 << 20
  /// Bytes in one floor's plan.
  public static let planBytes = 20 << 20
  /// Rows in one page.
  public static let pageRows = 10_000

  package static let defaultPageRows = 100
  package static let documentIDBytes = 1_024
  package static let labelBytes = 1_000
  /// More than any beacon's supply, and less than any battery's millivolts.
  package static let volts = 60.0
  package static let zoneBytes = 8 << 20
  package static let zones = 10_000
  package static let ringPoints = 5_000
  /// How far from its origin a venue reaches.
  package static let venueMeters = 100_000.0
  package static let waitSeconds = 60
  /// As many as iOS can monitor.
  package static let regions = 20
}

/// The version of the server, the command and the API that they share.
package let registryVersion = "0.2.0"
