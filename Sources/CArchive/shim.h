#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

// libarchive converts names to the thread's locale, and in "C" loses any that is not ASCII.
static inline int archive_next_entry(struct archive *archive, struct archive_entry **entry) {
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t former = uselocale(utf8);
  int status = archive_read_next_header(archive, entry);
  uselocale(former);
  if (utf8) freelocale(utf8);
  return status;
}
