protocol ParameterWrapper {
  var projectedValue: CommandParameter { get }
}

/// `--name VALUE`. It is required unless it has a default, is optional, or is an array (repeated).
///
/// Shells complete file names for a `value` that contains `FILE`, `DIR` or `PATH`.
/// The variable of a repeated option holds a list, separated by commas or spaces.
@propertyWrapper
package struct Option<Value: ParameterContent>: ParameterWrapper, Sendable {
  package let projectedValue: CommandParameter
  package var wrappedValue: Value { projectedValue.read() }

  package init(
    wrappedValue: Value, _ name: String, _ help: String, value: String? = nil,
    short: Character? = nil, environment: String? = nil, isSecret: Bool = false
  ) {
    projectedValue = CommandParameter(
      .option, name: name, help: help, default: Value?.some(wrappedValue), short: short,
      placeholder: value, environment: environment, isSecret: isSecret)
  }

  package init(
    _ name: String, _ help: String, value: String? = nil, short: Character? = nil,
    environment: String? = nil, isSecret: Bool = false
  ) {
    projectedValue = CommandParameter(
      .option, name: name, help: help, default: Value?.none, short: short, placeholder: value,
      environment: environment, isSecret: isSecret)
  }
}

/// `--name`, which is false unless given. `--name=false` overrides its variable.
@propertyWrapper
package struct Flag: ParameterWrapper, Sendable {
  package let projectedValue: CommandParameter
  package var wrappedValue: Bool { projectedValue.read() }

  package init(
    _ name: String, _ help: String, short: Character? = nil, environment: String? = nil
  ) {
    projectedValue = CommandParameter(
      .flag, name: name, help: help, default: false, short: short, environment: environment)
  }
}

/// A word known by its position. An array takes all that remain, so it is declared last.
@propertyWrapper
package struct Argument<Value: ParameterContent>: ParameterWrapper, Sendable {
  package let projectedValue: CommandParameter
  package var wrappedValue: Value { projectedValue.read() }

  package init(wrappedValue: Value, _ name: String, _ help: String) {
    projectedValue = CommandParameter(
      .argument, name: name, help: help, default: Value?.some(wrappedValue))
  }

  package init(_ name: String, _ help: String) {
    projectedValue = CommandParameter(.argument, name: name, help: help, default: Value?.none)
  }
}
