extension Duration {
  /// Rounded up, and within what `poll` and PostgreSQL's timeouts accept.
  var milliseconds: Int32 {
    Int32(max(0, min((self / .milliseconds(1)).rounded(.up), Double(Int32.max))))
  }
}
