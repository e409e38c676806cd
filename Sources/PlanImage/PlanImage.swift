import CExpat
import CPNG
import CTurboJPEG
import Foundation

/// A PNG, a JPEG or an SVG that has been read to its end, so that a browser will draw all of it.
package struct PlanImage: Sendable {
  package enum Flaw: Error, Equatable {
    case unknownFormat
    case damaged(String)
    case tooLarge(width: Double, height: Double)
  }

  package static let mostPixels = 100e6
  /// Browsers draw nothing larger.
  package static let longestSide = 16_384.0

  package let mediaType: String
  package let width: Double
  package let height: Double

  package init(_ bytes: [UInt8]) throws(Flaw) {
    if bytes.starts(with: [0x89] + "PNG".utf8) {
      mediaType = "image/png"
      (width, height) = try Self.size(ofPNG: bytes)
    } else if bytes.starts(with: [0xFF, 0xD8, 0xFF]) {
      mediaType = "image/jpeg"
      (width, height) = try Self.size(ofJPEG: bytes)
    } else {
      mediaType = "image/svg+xml"
      (width, height) = try Self.size(ofSVG: bytes)
    }
  }

  private typealias Size = (width: Double, height: Double)

  private static func checked(_ size: Size) throws(Flaw) -> Size {
    guard max(size.width, size.height) <= longestSide, size.width * size.height <= mostPixels else {
      throw .tooLarge(width: size.width, height: size.height)
    }
    return size
  }

  private static func size(ofPNG bytes: [UInt8]) throws(Flaw) -> Size {
    // libpng keeps the addresses of both between its calls.
    let image = UnsafeMutablePointer<png_image>.allocate(capacity: 1)
    image.initialize(to: png_image())
    defer {
      png_image_free(image)
      image.deallocate()
    }
    var damage: Flaw {
      .damaged(
        withUnsafeBytes(of: image.pointee.message) {
          String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self)
        })
    }
    image.pointee.version = png_uint_32(PNG_IMAGE_VERSION)
    return try bytes.withUnsafeBufferPointer { bytes throws(Flaw) in
      guard png_image_begin_read_from_memory(image, bytes.baseAddress, bytes.count) != 0 else {
        throw damage
      }
      let size = try checked((Double(image.pointee.width), Double(image.pointee.height)))
      image.pointee.format = png_uint_32(PNG_FORMAT_GRAY)
      var pixels = [UInt8](repeating: 0, count: Int(size.width * size.height))
      var background = png_color()
      guard png_image_finish_read(image, &background, &pixels, 0, nil) != 0 else { throw damage }
      return size
    }
  }

  private static func size(ofJPEG bytes: [UInt8]) throws(Flaw) -> Size {
    let decoder = tjInitDecompress()
    defer { tjDestroy(decoder) }
    var damage: Flaw { .damaged(String(cString: tjGetErrorStr2(decoder))) }
    var (width, height, sampling, colors): (Int32, Int32, Int32, Int32) = (0, 0, 0, 0)
    let count = UInt(bytes.count)
    guard tjDecompressHeader3(decoder, bytes, count, &width, &height, &sampling, &colors) == 0
    else { throw damage }
    guard width > 0, height > 0 else { throw .damaged("it holds no picture") }
    let size = try checked((Double(width), Double(height)))
    // An eighth of the size still reads every byte.
    (width, height) = ((width + 7) / 8, (height + 7) / 8)
    var pixels = [UInt8](repeating: 0, count: 4 * Int(width) * Int(height))
    let isInk = colors == TJCS_CMYK.rawValue || colors == TJCS_YCCK.rawValue
    let format = (isInk ? TJPF_CMYK : TJPF_GRAY).rawValue
    let flags = TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS
    guard tjDecompress2(decoder, bytes, count, &pixels, width, 0, height, format, flags) == 0 else {
      throw damage
    }
    return size
  }

  private static func size(ofSVG bytes: [UInt8]) throws(Flaw) -> Size {
    let root = XMLRoot(of: bytes)
    guard root.name?.split(separator: " ").last == "svg" else { throw .unknownFormat }
    if let failure = root.failure { throw .damaged(failure) }
    guard root.name == "http://www.w3.org/2000/svg svg" else {
      throw .damaged("its svg element lacks xmlns=\"http://www.w3.org/2000/svg\"")
    }
    let box = root.attributes["viewBox"]?.split { $0 == "," || $0.isWhitespace }.map { Double($0) }
    var (width, height) = (pixels(root.attributes["width"]), pixels(root.attributes["height"]))
    if let box, box.count == 4, let across = box[2], let down = box[3] {
      width = width ?? height.map { $0 * across / down } ?? across
      height = height ?? width.map { $0 * down / across }
    }
    guard let width, let height, [width, height].allSatisfy({ $0 > 0 && $0.isFinite }) else {
      throw .damaged("it gives neither a width and a height nor a viewBox")
    }
    guard [width, height].allSatisfy((1e-3...1e6).contains) else {
      throw .damaged("its size of \(width) by \(height) is outside 0.001 to a million pixels")
    }
    return (width, height)
  }

  /// A length in CSS pixels. Nil for a share, such as 100%.
  private static func pixels(_ length: String?) -> Double? {
    let units = ["px": 1, "pt": 96 / 72.0, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96]
    guard let text = length?.trimmingCharacters(in: .whitespaces) else { return nil }
    guard let unit = units[String(text.suffix(2))] else { return Double(text) }
    return Double(text.dropLast(2)).map { $0 * unit }
  }
}

/// The outermost element of some XML, and whether all of it is well formed. Nothing is fetched.
private final class XMLRoot {
  /// After its namespace and a space.
  private(set) var name: String?
  private(set) var attributes: [String: String] = [:]
  private(set) var failure: String?

  init(of bytes: [UInt8]) {
    let parser = XML_ParserCreateNS(nil, XML_Char(UInt8(ascii: " ")))
    defer { XML_ParserFree(parser) }
    XML_SetUserData(parser, Unmanaged.passUnretained(self).toOpaque())
    XML_SetStartElementHandler(parser) { context, name, pairs in
      guard let context, let name, var pair = pairs else { return }
      let root = Unmanaged<XMLRoot>.fromOpaque(context).takeUnretainedValue()
      guard root.name == nil else { return }
      root.name = String(cString: name)
      while let key = pair[0], let value = pair[1] {
        root.attributes[String(cString: key)] = String(cString: value)
        pair += 2
      }
    }
    let status = bytes.withUnsafeBytes {
      XML_Parse(parser, $0.assumingMemoryBound(to: CChar.self).baseAddress, Int32($0.count), 1)
    }
    guard status != XML_STATUS_OK else { return }
    let reason = String(cString: XML_ErrorString(XML_GetErrorCode(parser)))
    failure = "\(reason) on line \(XML_GetCurrentLineNumber(parser))"
  }
}
