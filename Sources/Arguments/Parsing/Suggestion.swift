/// The end of a message about a mistyped word, or nothing if no known word is close.
package func suggestion(for typed: String, among known: [String]) -> String {
  let letters = Array(typed.lowercased().drop { $0 == "-" }.prefix(40))
  let ranked = known.map { word -> (word: String, distance: Int) in
    let other = Array(word.drop { $0 == "-" })
    let isShortened =
      min(letters.count, other.count) >= 3
      && (other.starts(with: letters) || letters.starts(with: other))
    return (word, min(editDistance(letters, other), isShortened ? 1 : .max))
  }
  guard let best = ranked.min(by: { $0.distance < $1.distance }),
    best.distance <= max(1, letters.count / 3)
  else { return "" }
  return "; did you mean '\(best.word)'?"
}

/// Counts insertions, deletions, changes and swaps of neighbours.
private func editDistance(_ a: [Character], _ b: [Character]) -> Int {
  var table = (0...a.count).map { row in (0...b.count).map { row + $0 } }
  for i in a.indices {
    for j in b.indices {
      var best = min(table[i][j + 1] + 1, table[i + 1][j] + 1, table[i][j] + (a[i] == b[j] ? 0 : 1))
      if i > 0, j > 0, a[i] == b[j - 1], a[i - 1] == b[j] {
        best = min(best, table[i - 1][j - 1] + 1)
      }
      table[i + 1][j + 1] = best
    }
  }
  return table[a.count][b.count]
}
