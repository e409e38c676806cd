#include "embedded_files.h"

static const unsigned char registry[] = {
#embed "../../sql/001_registry.sql"
};

static const embedded_file files[] = {
    EMBEDDED_FILE("001_registry.sql", registry),
};

const embedded_file *embedded_migrations(size_t *count) {
  *count = sizeof files / sizeof *files;
  return files;
}
