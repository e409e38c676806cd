import BeaconFiles
import Testing

/// The corners of the formats. The acceptance tests read what real programs save.
struct WorkbookTests {
  static func excel(_ rows: String, texts: String = "", settings: String = "") -> [UInt8] {
    let parts = ["sheet": "sheet.xml", "styles": "/xl/styles.xml", "sharedStrings": "texts.xml"]
    let links = parts.map { #"<Relationship Id="\#($0)" Type="a/\#($0)" Target="\#($1)"/>"# }
    let formats = [0, 22, 9, 164, 165, 166].map { #"<xf numFmtId="\#($0)"/>"# }
    return zip([
      ("[Content_Types].xml", "<Types/>"),
      ("xl/_rels/workbook.xml.rels", "<Relationships>\(links.joined())</Relationships>"),
      ("xl/workbook.xml", #"<workbook>\#(settings)<sheet name="A" r:id="sheet"/></workbook>"#),
      (
        "xl/styles.xml",
        #"""
        <styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/>
        <numFmt numFmtId="165" formatCode="[Red]0.0&quot; dBm&quot;"/>
        <numFmt numFmtId="166" formatCode="hh:mm"/></numFmts>
        <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>\#(formats.joined())</cellXfs></styleSheet>
        """#
      ),
      ("xl/texts.xml", "<sst>\(texts)</sst>"),
      ("xl/sheet.xml", "<x:worksheet><x:sheetData>\(rows)</x:sheetData></x:worksheet>"),
    ])
  }

  static func inline(_ texts: String...) -> String {
    texts.map { #"<c t="inlineStr"><is><t>\#($0)</t></is></c>"# }.joined()
  }

  @Test(arguments: [
    ("<c><v>52.229999999999997</v></c>", "52.23"), ("<c><v>1.7110334E+12</v></c>", "1711033400000"),
    (#"<c s="1"><v>45372.627777777778</v></c>"#, "2024-03-21 15:04:00"),
    (#"<c s="1"><v>45372</v></c>"#, "2024-03-21"), (#"<c s="2"><v>0.57</v></c>"#, "57%"),
    (#"<c s="3"><v>99</v></c>"#, "099"), (#"<c s="4"><v>-70.25</v></c>"#, "-70.25"),
    (#"<c s="5"><v>0.5</v></c>"#, "12:00:00"), (#"<c t="b"><v>1</v></c>"#, "TRUE"),
    (#"<c t="str"><f>A1</f><v>sum</v></c>"#, "sum"), (#"<c t="s"><v>1</v></c>"#, #"入口\r_x0041_"#),
  ])
  func aCellMeansWhatItsFormatSays(cell: String, text: String) throws {
    let texts =
      "<si><t/></si><si><r><t>入</t></r><r><t>口_x000D__x005F_x0041_</t></r><rPh><t>いり</t></rPh></si>"
    let rows =
      #"<row r="3">\#(Self.inline("id", "note"))</row><row r="7">\#(Self.inline("§:1:2"))\#(cell)</row>"#
    #expect(
      try Reading(bytes: Self.excel(rows, texts: texts)).numbered == [
        #"7 §:1:2 {"note":"\#(text)"}"#
      ])
  }

  @Test func aMacsDaysCountFrom1904() throws {
    let rows =
      "<row>\(Self.inline("id", "set"))</row><row>\(Self.inline("§:1:2"))"
      + #"<c s="1"><v>43910</v></c><c r="D2"><v>5</v></c><c><f>1+1</f><v/></c></row>"#
    let reading = try Reading(bytes: Self.excel(rows, settings: #"<workbookPr date1904="1"/>"#))
    #expect(reading.summary == [#"§:1:2 {"set":"2024-03-21","column 4":"5"}"#])
    #expect(reading.warnings.contains("line 2: a formula was saved without its result"))
  }

  static func openDocument(_ rows: String) -> [UInt8] {
    let header =
      "<table-row><table-cell><p>id</p></table-cell><table-cell><p>name</p></table-cell></table-row>"
    return zip([
      ("content.xml", #"<document><table name="A">\#(header)\#(rows)</table></document>"#)
    ])
  }

  @Test func repeatedRowsKeepTheirNumbers() throws {
    let blank =
      #"<table-row number-rows-repeated="1000"><table-cell number-columns-repeated="16384"/></table-row>"#
    let row =
      #"<table-row number-rows-repeated="2"><table-cell><p>§:1:2</p></table-cell><table-cell>"#
      + #"<annotation><p>check</p></annotation><p>A<s c="2"/><span>B</span></p></table-cell></table-row>"#
    #expect(
      try Reading(bytes: Self.openDocument(blank + row + blank)).numbered
        == ["1002 §:1:2 A  B", "1003 §:1:2 repeats line 1002"])
  }

  @Test func bombsAreRefused() throws {
    let long = String(repeating: "x", count: 1 << 20)
    let cell = "<table-cell><p>§:1:2</p></table-cell>"
    let bombs = [
      Self.openDocument(#"<table-row number-rows-repeated="1000000">\#(cell)</table-row>"#),
      Self.openDocument(
        #"<table-row><table-cell number-columns-repeated="99999999"><p>1</p></table-cell></table-row>"#
      ),
      Self.openDocument(String(repeating: "<a>", count: 99)),
      Self.openDocument("<a b='\(long)\(long)\(long)'/>"),
      Self.excel(
        String(repeating: #"<row><c t="s"><v>0</v></c></row>"#, count: 99),
        texts: "<si><t>\(long)</t></si>"),
    ]
    let causes = [
      "unpacks to over", "last column", "nested deeper", "longer than", "unpacks to over",
    ]
    for (bomb, cause) in Swift.zip(bombs, causes) {
      let reading = try Reading(bytes: bomb)
      #expect(
        reading.items.isEmpty && reading.failure?.contains(cause) == true, "\(reading.summary)")
    }
  }

  @Test func readsPropertyLists() throws {
    let reading = try Reading(
      """
      <?xml version="1.0" encoding="UTF-8"?>
      <!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "PropertyList-1.0.dtd">
      <plist version="1.0"><dict><key>UUID</key><string>§
      </string><key>beacons</key><array>
      <dict><key>title</key><string>A &amp; "B"</string><key>Major</key><string>9</string>
      <key>Minor</key><integer>1</integer><key>lat</key><real>5.5</real><key>lon</key><real>6</real>
      <key>on</key><true/><key>tags</key><array/></dict>
      <dict><key>Major</key><integer>9</integer></dict>
      </array></dict></plist>
      """)
    #expect(
      reading.numbered == [
        #"5 §:9:1 A & "B" @5.5,6.0 {"on":true,"tags":[]}"#, "8 refused: the record has no minor",
      ])
  }

  @Test(arguments: [
    (#"<!DOCTYPE osm [<!ENTITY a SYSTEM "a.txt">]><osm>&a;</osm>"#, "declares entities"),
    ("<osm>\n<node>", "line 2: the XML is cut short"), ("<plist><a></b>", "mismatched tag"),
  ])
  func refusesBadXML(text: String, cause: String) throws {
    #expect(try Reading(text).failure?.contains(cause) == true)
  }
}
