// Swift has no prefetch of its own. The address need not be valid.
static inline void prefetch(const void *address) { __builtin_prefetch(address); }

// Fetches the count of references, and the first fields, of each object that some values refer to.
// Reading a reference in Swift would retain it, and so wait for the very memory that is wanted.
static inline void prefetch_objects(const void *values, long bytes) {
  for (long offset = 0; offset + 8 <= bytes; offset += 8) {
    unsigned long word;
    __builtin_memcpy(&word, (const char *)values + offset, 8);
    // Few numbers lie in the range of a heap's addresses, and those do no harm.
    if (word >> 32 == 0 || word >> 48 != 0) continue;
    __builtin_prefetch((const void *)(word + 8));
    __builtin_prefetch((const void *)(word + 40));
  }
}
