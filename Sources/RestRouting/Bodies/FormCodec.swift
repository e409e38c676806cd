package import Foundation

/// The codec for HTML forms.
package struct FormCodec: Codec {
  package init() {}

  /// Reads a form as one object of strings.
  package func json(from body: Data) throws -> Data {
    guard let form = String(data: body, encoding: .utf8).flatMap({ Query(encoded: $0[...]) }) else {
      throw RequestError("the form has a broken escape or is not UTF-8")
    }
    return try Mapper().encode(JSONObject(form.items.map { ($0.name, .string($0.value)) }))
  }

  /// Writes an object, with nesting as `user[name]`, `tags[]` and `pets[0][name]`.
  package func body(from json: Data) throws -> Data {
    guard let object = try Mapper().decode(JSONValue.self, from: json).object else {
      throw RequestError("only an object can be sent as a form")
    }
    var form: Query = [:]
    for (key, value) in object { append(value, named: key, to: &form) }
    return Data(form.encoded.utf8)
  }

  private func append(_ value: JSONValue, named name: String, to form: inout Query) {
    switch value {
    case .object(let members):
      for (key, value) in members { append(value, named: "\(name)[\(key)]", to: &form) }
    case .array(let elements):
      let isFlat = elements.allSatisfy { $0.object == nil && $0.array == nil }
      for (position, element) in elements.enumerated() {
        append(element, named: isFlat ? "\(name)[]" : "\(name)[\(position)]", to: &form)
      }
    case .null: form.append(name, "")
    case .string(let text): form.append(name, text)
    case .bool, .number: form.append(name, value.description)
    }
  }
}
