import Foundation
import Testing
import Webhooks

/// Nothing here opens a socket.
@Suite struct AddressRuleTests {
  private func allows(_ address: String, host: String = "example.org", _ entries: String...) throws
    -> Bool
  {
    try AddressRule(allowing: entries).allows(#require(IPAddress(address)), for: host)
  }

  @Test(arguments: [
    "0.0.0.0", "0.255.255.255", "10.0.0.1", "100.64.0.0", "100.127.255.255", "127.0.0.1",
    "127.255.0.9", "168.63.129.16", "169.254.169.254", "172.16.0.0", "172.31.255.255",
    "192.0.0.192",
    "192.0.2.1", "192.168.1.1", "198.19.0.1", "224.0.0.1", "255.255.255.255", "::", "::1",
    "::ffff:127.0.0.1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1",
    "2002:a00:1::", "2001::1", "2001:db8::1", "fc00::1", "fd00:ec2::254", "fe80::1", "fec0::1",
    "ff02::1",
  ])
  func aPrivateAddressIsRefusedUnlessItIsNamed(address: String) throws {
    #expect(try !allows(address))
    #expect(try !allows(address, "192.168.77.0/24", "other.example.org", "fd77::/16"))
    #expect(try allows(address, address))
  }

  @Test(arguments: [
    "1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255",
    "172.32.0.0", "192.167.255.255", "223.255.255.255", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1",
    "2001:200::1", "2a00::1",
  ])
  func aPublicAddressIsAllowed(address: String) throws {
    #expect(try allows(address))
  }

  @Test func aNetworkOrAHostAllowsNoMoreThanItself() throws {
    #expect(try allows("10.1.127.255", "10.1.0.0/17") && !allows("10.1.128.0", "10.1.0.0/17"))
    #expect(try allows("::ffff:10.1.0.1", "10.1.0.0/17") && !allows("::1", "0.0.0.0/0"))
    #expect(try allows("fd00::9", "fd00::/8") && !allows("fc00::9", "fd00::/8"))
    #expect(try allows("10.0.0.1", host: "Chat.Internal.", "chat.internal"))
    #expect(try !allows("10.0.0.1", host: "chat.internal.example.org", "chat.internal"))
    #expect(try !allows("10.0.0.1", host: "my.chat.internal", "chat.internal"))
  }

  @Test(arguments: ["", "10.0.0.0/33", "10.0.0", "10.0.0.0/", "http://chat", "chat:80", "*"])
  func anEntryThatNamesNothingIsRefused(entry: String) {
    #expect(throws: AddressError.self) { try AddressRule(allowing: [entry]) }
  }

  @Test(arguments: [
    "http://127.0.0.1/", "http://127.1/", "http://2130706433/", "http://0x7f.0.0.1/",
    "https://[::1]:8/", "http://example.org@10.0.0.1/", "http://LocalHost./", "example.org",
    "ftp://example.org/", "file:///etc/hosts", "http://example.org/a\r\nb", "http://",
  ])
  func aTargetThatCouldNeverBeReachedIsRefusedAtOnce(url: String) throws {
    #expect(throws: AddressError.self) { try AddressRule().check(Target(url)) }
    try AddressRule().check(Target("HTTPS://user:secret@example.org:8443/in?a=1"))
  }
}

@Suite struct ChatTextTests {
  @Test(arguments: ["Ward 3 (east), bed #2", "gate_2", "c2:00:00:00:00:01", "R & D 2.5", "Süd 東"])
  func anOrdinaryNameIsLeftAlone(name: String) {
    #expect(name.chatSafe == name)
  }

  @Test func nothingIsLeftThatARoomActsOn() {
    let names = [
      "<!channel> <@U1> @here #general": "＜!channel＞ ＜＠U1＞ ＠here ＃general",
      "*a* _b_ ~c~ `d` ||e|| :f: &lt;": "＊a＊ ＿b＿ ～c～ ｀d｀ ｜｜e｜｜ ：f： ＆lt;",
      "[a](https://b.org)": "［a］(https：//b\u{2024}org)", "a\n# b\u{202E}\u{2028}": "a # b  ",
    ]
    for (name, safe) in names { #expect(name.chatSafe == safe) }
    #expect(String(repeating: "a", count: 5_000).chatSafe.count == 201)
  }
}
