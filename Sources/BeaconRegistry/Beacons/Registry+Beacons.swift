package import BeaconContract

extension Registry {
  /// Registers or updates many beacons in one transaction, and says what became of each item.
  package func register(_ items: [Result<Registration, InvalidValue>], keepingExisting: Bool)
    async throws -> Receipt
  {
    let valid = items.compactMap { try? $0.get() }
    let results = try await apply(valid.map { .register($0, keepingExisting: keepingExisting) })
    var outcomes = results.outcomes[...]
    var receipt = Receipt(updateSeq: results.updateSeq)
    for (index, item) in items.enumerated() {
      let outcome = item.flatMap { _ in outcomes.removeFirst().mapError { InvalidValue($0.reason) }
      }
      switch outcome {
      case .success(let outcome) where outcome.isChanged: receipt.accepted += 1
      case .success: receipt.duplicates += 1
      case .failure(let error): receipt.rejected.append(.init(index: index, reason: error.reason))
      }
    }
    return receipt
  }
}
