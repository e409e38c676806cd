// How the server's memory is allocated.
#ifdef __x86_64__

// By jemalloc. Writes free the index's nodes all over the heap, and glibc would hand that cold memory
// to every small allocation that follows. Freed pages go back to the system within a second.
// Each thread keeps a few buffers as large as a usual reply, and no more than it would by default.
const char *malloc_conf =
    "background_thread:true,dirty_decay_ms:1000,tcache_max:65536,tcache_nslots_large:4";

#else

// By glibc, since a jemalloc that was built for 4 KiB pages does not start on ARM's larger ones.
#include <malloc.h>

__attribute__((constructor)) static void configure(void) {
  // Each arena keeps the most that it ever held.
  mallopt(M_ARENA_MAX, 4);
  // Otherwise the pages of each large reply are given back, and zeroed again for the next.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

#endif
