import Foundation

/// Starts a program with three files as its standard streams, and no other descriptor.
///
/// Foundation's `Process` reads past a buffer, and can crash, while thousands of sockets are open.
func spawn(_ command: [String], environment: [String: String], streams: [URL]) throws -> pid_t {
  var actions = posix_spawn_file_actions_t()
  posix_spawn_file_actions_init(&actions)
  defer { posix_spawn_file_actions_destroy(&actions) }
  for (descriptor, file) in zip(Int32(0)..., streams) {
    let access = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY
    posix_spawn_file_actions_addopen(&actions, descriptor, file.path, access, 0)
  }
  // glibc has this since 2.34, but its header hides it from Swift.
  typealias CloseFrom = @convention(c) (UnsafeMutableRawPointer, Int32) -> Int32
  guard let closeFrom = dlsym(nil, "posix_spawn_file_actions_addclosefrom_np"),
    unsafeBitCast(closeFrom, to: CloseFrom.self)(&actions, Int32(streams.count)) == 0
  else { throw POSIXError(.ENOSYS) }

  // The test's threads block signals, which the program would inherit.
  var (attributes, all, none) = (posix_spawnattr_t(), sigset_t(), sigset_t())
  posix_spawnattr_init(&attributes)
  defer { posix_spawnattr_destroy(&attributes) }
  sigfillset(&all)
  posix_spawnattr_setsigdefault(&attributes, &all)
  posix_spawnattr_setsigmask(&attributes, &none)
  posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK))

  let arguments = command.map { strdup($0) }
  let variables = environment.map { strdup("\($0.key)=\($0.value)") }
  defer { for text in arguments + variables { free(text) } }
  var id: pid_t = 0
  let failure = posix_spawn(
    &id, command[0], &actions, &attributes, arguments + [nil], variables + [nil])
  guard failure == 0 else { throw POSIXError(POSIXErrorCode(rawValue: failure) ?? .EIO) }
  return id
}
