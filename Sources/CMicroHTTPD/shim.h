#include <microhttpd.h>

// Swift cannot call variadic functions, so each one that the server needs is wrapped here.

typedef void *(*mhd_target_callback)(void *, const char *, struct MHD_Connection *);

// Starts a daemon that has no thread or listener of its own. Without a certificate it speaks HTTP.
static inline struct MHD_Daemon *mhd_start(
    unsigned connection_limit, unsigned idle_seconds, size_t buffer_size,
    const char *certificate, const char *key, void *context,
    MHD_NotifyConnectionCallback on_connection, mhd_target_callback on_target,
    MHD_AccessHandlerCallback on_request, MHD_RequestCompletedCallback on_completion) {
  struct MHD_OptionItem tls[] = {
      {certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)certificate},
      {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
      {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)"NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
      {MHD_OPTION_END, 0, NULL},
  };
  return MHD_start_daemon(
      MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
          (certificate ? MHD_USE_TLS : 0),
      0, NULL, NULL, on_request, context,
      MHD_OPTION_CONNECTION_LIMIT, connection_limit,
      MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, buffer_size,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, context,
      MHD_OPTION_URI_LOG_CALLBACK, on_target, context,
      MHD_OPTION_NOTIFY_COMPLETED, on_completion, context,
      MHD_OPTION_ARRAY, tls,
      MHD_OPTION_END);
}

static inline int mhd_epoll_descriptor(struct MHD_Daemon *daemon) {
  return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static inline int mhd_socket(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static inline void *mhd_socket_context(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

// Makes a response of unknown length end with the connection instead of with a last chunk.
static inline void mhd_forbid_chunks(struct MHD_Response *response) {
  MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
}
