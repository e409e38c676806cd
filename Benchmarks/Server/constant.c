// The ceiling: libmicrohttpd answering every request with one prepared reply.
// Usage: constant PORT BYTES
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static enum MHD_Result answer(
    void *reply, struct MHD_Connection *connection, const char *url, const char *method,
    const char *version, const char *upload, size_t *upload_size, void **state) {
  // A reply queued on the first call would close the connection.
  if (*state == NULL) {
    *state = reply;
    return MHD_YES;
  }
  return MHD_queue_response(connection, MHD_HTTP_OK, reply);
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  struct sockaddr_in address = {AF_INET, htons(atoi(arguments[1])), {htonl(INADDR_LOOPBACK)}};
  size_t size = atol(arguments[2]);
  // Untouched memory would be one page of zeros, which is cheaper to send than any real reply.
  char *body = memset(malloc(size), 0x20, size);
  struct MHD_Response *reply = MHD_create_response_from_buffer(size, body, MHD_RESPMEM_PERSISTENT);
  if (!MHD_start_daemon(
          MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, answer, reply, MHD_OPTION_SOCK_ADDR,
          &address, MHD_OPTION_END))
    return 1;
  pause();
}
