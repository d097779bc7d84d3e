/* A small program for proofs to run. It is built with -DVERSION='"1.4.0"'. */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Answers with its version and the request, and with 503 for /busy. */
static int serve(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(8080)};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 8)) return 1;
  for (;;) {
    char request[4096] = "";
    int connection = accept(listener, NULL, NULL);
    if (read(connection, request, sizeof request - 1) > 0) {
      int status = strstr(request, " /busy ") ? 503 : 200;
      dprintf(connection, "HTTP/1.0 %d X\r\n\r\nversion " VERSION "\n%s", status, request);
    }
    /* Closing with a body unread would reset the connection. */
    shutdown(connection, SHUT_WR);
    while (read(connection, request, sizeof request) > 0) continue;
    close(connection);
  }
}

static int is(const char *word, const char *other) { return strcmp(word, other) == 0; }

int main(int count, char **words) {
  const char *verb = count > 1 ? words[1] : "serve", *object = count > 2 ? words[2] : "";
  signal(SIGTERM, _exit);
  signal(SIGPIPE, SIG_IGN);
  setbuf(stdout, NULL);
  if (is(verb, "--version")) return puts("version " VERSION) < 0;
  if (is(verb, "exit")) return fputs("last words\n", stderr), atoi(object);
  if (is(verb, "read") && !fopen(object, "r")) return perror(object), 1;
  if (is(verb, "need") && !getenv(object)) return printf("set %s\n", object), 1;
  if (is(verb, "leak")) return printf("it is %s\n", getenv(object)), 1;
  if (is(verb, "read") || is(verb, "need")) return 0;
  while (is(verb, "repeat")) puts(object), usleep(200000);
  while (is(verb, "eat")) memset(malloc(1 << 20), 1, 1 << 20);
  return serve();
}
