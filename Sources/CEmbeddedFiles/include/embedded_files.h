#pragma once
#include <stddef.h>

/// A file that the binary carries, so that it runs from anywhere.
typedef struct {
  const char *_Nonnull name;
  const unsigned char *_Nonnull bytes;
  size_t count;
} embedded_file;

#define EMBEDDED_FILE(name, bytes) {name, bytes, sizeof bytes}

/// The migrations, in order.
const embedded_file *_Nonnull embedded_migrations(size_t *_Nonnull count);

/// The map page's files.
const embedded_file *_Nonnull embedded_map(size_t *_Nonnull count);
