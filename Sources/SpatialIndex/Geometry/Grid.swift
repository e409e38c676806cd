/// A square of 2^32 by 2^32 cells over -180...180 on both axes, and the Hilbert curve through it.
///
/// Points outside the square count as in the nearest cell. The curve finishes each cell of a
/// coarser level before it enters the next, which is what lets clusters be gathered in one pass.
@usableFromInline
enum Grid {
  /// The column or row that holds a coordinate.
  @inlinable @inline(__always)
  static func line(_ degrees: Double) -> UInt64 {
    let scaled = (degrees + 180) / (360 / 0x1p32)
    return scaled > 0 ? UInt64(Int64(min(scaled, 0x1p32 - 1))) : 0
  }

  /// Identifies the cell that holds a point when each axis has 2^`level` cells.
  @inlinable @inline(__always)
  static func cell(x: Double, y: Double, level: Int) -> UInt64 {
    (line(x) &>> (32 &- level)) &<< 32 | line(y) &>> (32 &- level)
  }

  /// How far along the curve a point lies.
  @usableFromInline
  static func hilbertKey(_ point: Point) -> UInt64 {
    let (column, row) = (line(point.x), line(point.y))
    let steps = steps
    var key: UInt64 = 0
    var orientation: UInt64 = 0
    for shift in stride(from: 28, through: 0, by: -4) {
      let square = (column &>> shift & 15) << 4 | row &>> shift & 15
      let step = UInt64(steps[Int(orientation << 8 | square)])
      key = key << 8 | step & 255
      orientation = step >> 8
    }
    return key
  }

  /// Four levels of the curve at once: from an orientation and four bits of each axis to the next
  /// orientation and eight bits of key.
  private static let steps: [UInt16] = (0..<1024).map { (index: Int) in
    var (mirrored, transposed) = (index >> 9, index >> 8 & 1)
    var digits = 0
    for bit in (0..<4).reversed() {
      var right = (index >> (4 + bit) & 1) ^ mirrored
      var up = (index >> bit & 1) ^ mirrored
      if transposed == 1 { swap(&right, &up) }
      digits = digits << 2 | ((3 * right) ^ up)
      if up == 0 {
        mirrored ^= right
        transposed ^= 1
      }
    }
    return UInt16(mirrored << 9 | transposed << 8 | digits)
  }
}
