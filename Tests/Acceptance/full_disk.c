// Preloaded into a test's PostgreSQL: while the file that FULL_DISK_FLAG names exists, no file can
// grow. Unlike a small file system, this needs no right to mount.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int lacks_room(int file, off_t end) {
  struct stat status;
  int saved = errno;
  int lacks = file != STDERR_FILENO && access(getenv("FULL_DISK_FLAG"), F_OK) == 0 &&
              fstat(file, &status) == 0 && S_ISREG(status.st_mode) && end > status.st_size;
  errno = lacks ? ENOSPC : saved;
  return lacks;
}

ssize_t pwrite(int file, const void *bytes, size_t count, off_t offset) {
  return lacks_room(file, offset + count) ? -1 : REAL(pwrite)(file, bytes, count, offset);
}

ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset) {
  return lacks_room(file, offset + 1) ? -1 : REAL(pwritev)(file, parts, count, offset);
}

int posix_fallocate(int file, off_t offset, off_t count) {
  return lacks_room(file, offset + count) ? ENOSPC : REAL(posix_fallocate)(file, offset, count);
}
