extension String {
  /// `imageURL` becomes `image_url`, `rawHTMLText` `raw_html_text`, and `userIDs` `user_ids`.
  var snakeCased: String {
    let letters = Array(self)
    func isLowercase(_ position: Int) -> Bool {
      position < letters.count && letters[position].isLowercase
    }
    var result = ""
    for (position, letter) in letters.enumerated() {
      if letter.isUppercase, position > 0, letters[position - 1] != "_" {
        let endsPlural =
          isLowercase(position + 1) && letters[position + 1] == "s" && !isLowercase(position + 2)
        let followsAcronym = isLowercase(position + 1) && !endsPlural
        if !letters[position - 1].isUppercase || followsAcronym { result += "_" }
      }
      result += letter.lowercased()
    }
    return result
  }

  /// `image_url` becomes `imageUrl`.
  var camelCased: String {
    let words = split(separator: "_")
    return words.dropFirst().reduce(into: String(words.first ?? "")) {
      $0 += $1.prefix(1).uppercased() + $1.dropFirst()
    }
  }
}
