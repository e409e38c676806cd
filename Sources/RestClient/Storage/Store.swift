public import Foundation

/// Models kept in a file, one for each id, in the order that they first arrived.
///
/// A change is on disk when its call returns; if the call throws, nothing has changed. Each change
/// writes the whole file, so merge in batches, and give a file to one store at a time.
public actor Store<Model: Codable & Identifiable & Sendable> where Model.ID: Sendable {
  private struct Contents: Codable {
    static var currentVersion: Int { 1 }

    var version = currentVersion
    var models: [Model] = []
  }

  private let file: DurableFile
  private let mapper: Mapper
  private var table: Table

  /// Set if the file could not be read. It was then set aside, and the store began anew.
  public nonisolated let damage: StorageError?

  /// Opens a store. `seed` is evaluated only if the store is new.
  ///
  /// If the models hold `Lazy` values, pass the mapper that read them. Throws, and leaves the file
  /// alone, if a later version of this library wrote it.
  public init(
    file url: URL, seed: @autoclosure () throws -> [Model] = [], mapper: Mapper = Mapper()
  ) throws {
    file = DurableFile(url)
    self.mapper = mapper.forStorage
    var models: [Model]?
    do {
      models = try Self.read(file, with: self.mapper)
      damage = nil
    } catch let error as MappingError {
      damage = StorageError(file: try file.setAside(), reason: "set aside as damaged: \(error)")
    }
    table = Table(try models ?? seed())
    if models == nil { try file.write(self.mapper.encode(Contents(models: table.models))) }
  }

  /// Opens a store. If it is new, it begins with the JSON array in the file `seed`.
  public init(file: URL, seed: URL, mapper: Mapper = Mapper()) throws {
    try self.init(
      file: file, seed: mapper.decode([Model].self, from: Data(contentsOf: seed)), mapper: mapper)
  }

  /// Every model.
  public var all: [Model] { table.models }

  /// The model with an id.
  public subscript(id: Model.ID) -> Model? { table.positions[id].map { table.models[$0] } }

  /// Adds models, replacing any that have the same ids.
  public func merge(_ models: [Model]) throws { try replaceAll(with: table.models + models) }

  /// Removes the models with these ids.
  public func remove(_ ids: Set<Model.ID>) throws {
    try replaceAll(with: table.models.filter { !ids.contains($0.id) })
  }

  /// Makes these the only models.
  public func replaceAll(with models: [Model]) throws {
    let changed = Table(models)
    try file.write(mapper.encode(Contents(models: changed.models)))
    table = changed
  }

  private static func read(_ file: DurableFile, with mapper: Mapper) throws -> [Model]? {
    guard let data = try file.read() else { return nil }
    // A lazy value may be as deep as a response, and lies inside a model.
    let json = try JSONNode(parsing: data, maxDepth: 2 * Mapper.maxDepth + 1)
    let version = try mapper.decode(Int.self, from: json, at: "version")
    guard version <= Contents.currentVersion else {
      throw StorageError(file: file.url, reason: "format \(version) needs a later version")
    }
    return try mapper.decode(Contents.self, from: json).models
  }

  private struct Table {
    private(set) var models: [Model] = []
    private(set) var positions: [Model.ID: Int] = [:]

    init(_ arrivals: [Model]) {
      for model in arrivals {
        if let position = positions[model.id] {
          models[position] = model
        } else {
          positions[model.id] = models.count
          models.append(model)
        }
      }
    }
  }
}
