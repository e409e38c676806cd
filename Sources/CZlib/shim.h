#include <zlib.h>

// zlib's initialisers are macros, which Swift cannot call. Adding 16 to the window selects gzip.

static inline int gzip_inflate_init(z_stream *stream) {
  return inflateInit2(stream, MAX_WBITS + 16);
}

static inline int gzip_deflate_init(z_stream *stream) {
  return deflateInit2(
      stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
}
