#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Starts a PostgreSQL program. posix_spawn cannot change user, and Swift may not fork.
//
// The child has a session of its own, so a terminal's Ctrl-C misses it, and gets SIGINT when the
// calling thread ends. The four `descriptors` become its first four.
static inline pid_t launch_program(
    char *const *arguments, char *const *environment, const int *descriptors,
    const char *working_directory, uid_t user, gid_t group) {
  pid_t parent = getpid();
  long descriptor_limit = sysconf(_SC_OPEN_MAX);
  sigset_t all, none, previous;
  sigfillset(&all);
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pid_t child = fork();
  if (child != 0) {
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return child;
  }

  setsid();
  for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
  int copies[4];
  for (int index = 0; index < 4; index++) copies[index] = fcntl(descriptors[index], F_DUPFD, 4);
  for (int index = 0; index < 4; index++) dup2(copies[index], index);
  if (syscall(SYS_close_range, 4, ~0U, 0) != 0) {
    for (int descriptor = 4; descriptor < descriptor_limit; descriptor++) close(descriptor);
  }
  int is_user = user == geteuid() || !(setgroups(0, NULL) || setgid(group) || setuid(user));
  int is_ready = is_user && (!working_directory || !chdir(working_directory));
  // A change of user clears the death signal, so it is asked for last.
  if (is_ready && !prctl(PR_SET_PDEATHSIG, SIGINT) && getppid() == parent) {
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(arguments[0], arguments, environment);
  }
  static const char message[] = "FATAL: the program cannot be run by the database's user\n";
  _exit(write(2, message, sizeof message - 1) < 0 ? 126 : 127);
}
