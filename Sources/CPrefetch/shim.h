// Swift has no prefetch of its own. The address need not be valid.
static inline void prefetch(const void *address) { __builtin_prefetch(address); }
