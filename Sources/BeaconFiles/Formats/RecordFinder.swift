import BeaconContract
import Foundation
import RestMapping

/// Walks JSON of any shape and size, and finds the records wherever they sit.
///
/// An object that is small enough is parsed whole, to see whether it is a record. One that is not,
/// and every array, is entered and read a member at a time.
final class RecordFinder {
  private enum Finding {
    case records
    case nothing
    /// Not a record. It is refused if its neighbours are records, or passed over if it has no fault.
    case stray(line: Int, fault: String?)
  }

  /// Whether a list or object holds records, and its strays while that is still unknown.
  private struct Siblings {
    var hasRecords = false
    var strays: [(line: Int, fault: String?)] = []
  }

  private let flattener: Flattener
  private let options: ReadingOptions
  private let rows: RowReader
  private var topLevel = Siblings()
  private var hasMetEmptyList = false
  /// What to show when nothing is found.
  private var closest: Row?
  private var gateways = GatewayReader()
  private var hasMetGateway = false

  init(vocabulary: Vocabulary, options: ReadingOptions, rows: RowReader) {
    flattener = Flattener(vocabulary: vocabulary)
    self.options = options
    self.rows = rows
  }

  func readDocument(_ cursor: Cursor) throws {
    try readValues(JSONText(cursor: cursor))
    try finish()
  }

  /// Reads a value a line, so that a damaged line costs only itself.
  func readLines(_ cursor: Cursor) throws {
    while true {
      let number = cursor.line
      guard let line = try cursor.readLine() else { return try finish() }
      guard line.isWhole else {
        try cursor.skipLine()
        try rows.refuse("the line is longer than \(Cursor.recordLimit) bytes", line: number)
        continue
      }
      let message = LoggedMessage(line.bytes)
      guard !message.payload.isEmpty || !message.topic.isEmpty else { continue }
      gateways = GatewayReader(topic: message.topic)
      if !message.isJSON {
        // A broker also carries plain words that are nobody's beacon.
        let isFromBroker = options.position != nil || !message.topic.isEmpty
        if let entries = gateways.read(text: message.text)
          ?? (isFromBroker ? [.other(.otherDevice)] : nil)
        {
          try note(take(entries, line: number, at: Surroundings()), among: &topLevel)
          continue
        }
      }
      do {
        try readValues(JSONText(cursor: Cursor(ByteStream(message.payload), line: number)))
      } catch let damage as DamagedFile {
        try rows.refuse(damage.cause, line: number)
      }
    }
  }

  /// Takes an object that came from another format.
  func add(_ object: JSONObject, line: Int) throws {
    let row = flattener.row(object, line: line, at: Surroundings())
    try note(try take(row) ? .records : stray(row), among: &topLevel)
  }

  func finish() throws {
    guard !topLevel.hasRecords else { return }
    let fields = closest?.fields ?? []
    let isIdentified = !fields.isDisjoint(with: ImportField.identity)
    if hasMetEmptyList, !isIdentified, !hasMetGateway { return }
    if hasMetGateway || options.position != nil, !isIdentified {
      for (line, _) in topLevel.strays { rows.passOver(.otherDevice, line: line) }
      try rows.finish()
      throw FileError("found no hearing of an iBeacon, so there is nothing to import")
    }
    guard let closest else { throw FileError("found no record with a uuid, major and minor") }
    let names = closest.columns.prefix(20).map(\.name.quoted).joined(separator: ", ")
    throw FileError(
      "found no record with a uuid, major and minor; the closest has the fields \(names); "
        + ImportField.advice(forMissing: options.unsaid.filter { !fields.contains($0) }),
      line: closest.line)
  }

  private func readValues(_ text: JSONText) throws {
    while let next = try text.peek() {
      if next == "`" {
        try text.cursor.skipLine()
      } else if try !text.take(","), try !text.take(";") {
        try note(visit(text, at: Surroundings()), among: &topLevel)
      }
    }
  }

  private func visit(_ text: JSONText, at place: Surroundings) throws -> Finding {
    let next = try text.peek()
    let line = text.cursor.line
    guard place.depth < Limits.nesting else {
      throw DamagedFile(cause: "nested deeper than the limit of \(Limits.nesting)", line: line)
    }
    if next == "[" { return try visitElements(text, at: place) }
    guard next == "{" else {
      let value = try text.readScalar()
      // Firebase fills the gaps in a list with null.
      if value == .null { return .nothing }
      return .stray(line: line, fault: "\(value.description.quoted) is not a record")
    }
    var row: Row?
    let finding = try text.cursor.attempt { () -> Finding? in
      guard let node = try text.readValue(), let object = node.value.object else { return nil }
      if try takeKnownShape(node, object, line: line, at: place) { return .records }
      if !place.isHidden, let entries = gateways.read(object) {
        return try take(entries, line: line, at: place)
      }
      let flat = flattener.row(object, line: line, at: place)
      if try !place.isAboutVersions && take(flat, at: place) { return .records }
      row = flat
      if place.depth == 0, object.contains(where: { $0.value == [] }) { hasMetEmptyList = true }
      return object.contains { $0.value.holdsObjects } ? nil : stray(flat, at: place)
    }
    if let finding { return finding }

    var inner = place
    if let row { inner.inherit(from: row) }
    // What is inside an oversized CouchDB document is no record of its own.
    inner.isHidden = place.isHidden || (row == nil && place.isInCouchDBList)
    if case .records = try visitMembers(text, at: inner) { return .records }
    if let row { return stray(row, at: place) }
    let fault = "the record is larger than the limit of \(Cursor.recordLimit) bytes"
    guard inner.isHidden, !place.isHidden else { return .stray(line: line, fault: fault) }
    try rows.refuse(fault, line: line)
    return .records
  }

  private func visitElements(_ text: JSONText, at place: Surroundings) throws -> Finding {
    try text.cursor.next()
    if try text.peek() == "]" { hasMetEmptyList = hasMetEmptyList || place.depth <= 1 }
    var siblings = Siblings()
    while try !text.take("]") {
      try note(visit(text, at: place.element), among: &siblings)
      guard try text.take(",") || text.peek() == "]" else {
        throw try text.damage(expecting: "a comma or ]")
      }
    }
    return siblings.hasRecords ? .records : .nothing
  }

  private func visitMembers(_ text: JSONText, at place: Surroundings) throws -> Finding {
    try text.cursor.next()
    var (place, keyed, hasLists) = (place, Siblings(), false)
    while try !text.take("}") {
      guard try text.peek() == "\"", let key = try text.readScalar().string else {
        throw try text.damage(expecting: "a name in quotation marks")
      }
      guard try text.take(":") else { throw try text.damage(expecting: "a colon") }
      switch try text.peek() {
      case "{":
        try note(visit(text, at: place.member(key)), among: &keyed)
      case "[":
        if case .records = try visit(text, at: place.member(key)) { hasLists = true }
      default:
        place.inherit(try text.readScalar(), as: flattener.vocabulary.column(key))
      }
      guard try text.take(",") || text.peek() == "}" else {
        throw try text.damage(expecting: "a comma or }")
      }
    }
    return keyed.hasRecords || hasLists ? .records : .nothing
  }

  private func note(_ finding: Finding, among siblings: inout Siblings) throws {
    switch finding {
    case .nothing: return
    case .records: siblings.hasRecords = true
    case .stray(let line, let fault):
      if siblings.strays.count < 100_000 { siblings.strays.append((line, fault)) }
    }
    guard siblings.hasRecords else { return }
    for (line, fault) in siblings.strays {
      if let fault {
        try rows.refuse(fault, line: line)
      } else {
        rows.passOver(.otherDevice, line: line)
      }
    }
    siblings.strays = []
  }

  private func takeKnownShape(
    _ node: JSONNode, _ object: JSONObject, line: Int, at place: Surroundings
  ) throws -> Bool {
    guard !place.isHidden else { return false }
    if let entry = try CouchDBEntry(object, isInBulkDocs: place.isInBulkDocs, line: line) {
      let row =
        options.kind == nil ? nil : entry.document.map { flattener.row(document: $0, line: line) }
      try rows.add(entry, as: row, line: line)
      return true
    }
    let lists = ["bluetoothBeacons", "wifiAccessPoints", "cellTowers"]
    let isEmptyReport =
      place.key == Geosubmit.listField && place.isElement
      && object.allSatisfy { ["timestamp", "position"].contains($0.key) }
    guard isEmptyReport || lists.contains(where: { object[$0] != nil }) else { return false }
    try rows.add(Geosubmit.sightings(in: node), line: line)
    return true
  }

  private func take(_ entries: [GatewayReader.Entry], line: Int, at place: Surroundings) throws
    -> Finding
  {
    hasMetGateway = true
    var finding = Finding.nothing
    for entry in entries {
      switch entry {
      case .record(let record, let omission):
        var row = flattener.row(record, line: line, at: place)
        row.origin = .gateway
        if try take(row, at: place) {
          finding = .records
        } else if row.ownFields.contains(.major) {
          finding = .records
          try rows.refuse("the record has no minor", line: line)
        } else {
          rows.passOver(omission, line: line)
        }
      case .damaged(let reason):
        finding = .records
        try rows.refuse(reason, line: line)
      case .other(let omission): rows.passOver(omission, line: line)
      case .presence: rows.passOver(.status, line: line)
      case .sender: break
      }
    }
    return finding
  }

  private func take(_ row: Row, at place: Surroundings = Surroundings()) throws -> Bool {
    guard !place.isHidden, row.hasIdentity(options, isElement: place.isElement) else {
      return false
    }
    var row = row
    row.gateway = gateways.gateway
    try rows.add(row)
    return true
  }

  private func stray(_ row: Row, at place: Surroundings = Surroundings()) -> Finding {
    let fields = row.fields
    if fields.count > closest?.fields.count ?? -1 { closest = row }
    if place.depth > 0, place.isElement { hasMetEmptyList = false }
    let own = row.ownFields
    let claimsToBeOne = own.contains(.major) || own.contains(.minor) || row.has("indoormark")
    // Maps and gateways are full of things that were never meant to be beacons.
    let isAmongOtherThings =
      !place.isElement || row.has("geometry") || row.has("rssi") || row.has("type")
      || options.position != nil || gateways.gateway != nil
    guard !place.isAboutVersions, claimsToBeOne || !isAmongOtherThings else {
      return place.isElement ? .stray(line: row.line, fault: nil) : .nothing
    }
    let missing = options.unsaid.filter { !fields.contains($0) }.map(\.rawValue)
    return .stray(line: row.line, fault: "the record has no \(missing.listed("or"))")
  }
}

extension JSONValue {
  fileprivate var holdsObjects: Bool {
    object != nil || array?.contains(where: \.holdsObjects) == true
  }
}
