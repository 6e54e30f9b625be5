// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/library.h"
#include "views/prometheus/server.h"

#define MAX_CONNECTIONS	32U
#define IDLE_SECONDS	30U

#define mhd(name, ...) library_call(LIBRARY_MICROHTTPD, MHD_##name, __VA_ARGS__)

struct server {
	struct MHD_Daemon *daemon;
	struct exporter *exporter;
	char *url;
};

static enum MHD_Result respond(const struct server *server, struct MHD_Connection *connection,
			       unsigned int status, const char *text)
{
	struct MHD_Response *response = mhd(create_response_from_buffer, strlen(text),
					    (char *)text, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	mhd(add_response_header, response, "Content-Type",
	    "text/plain; version=0.0.4; charset=utf-8");
	mhd(add_response_header, response, "Allow", "GET, HEAD");
	result = mhd(queue_response, connection, status, response);
	mhd(destroy_response, response);
	return result;
}

static enum MHD_Result handle(void *data, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **state)
{
	const struct server *server = data;
	g_autoptr(GString) metrics = NULL;
	g_autoptr(GError) err = NULL;

	if (strcmp(method, "GET") && strcmp(method, "HEAD"))
		return respond(server, connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n");
	if (strcmp(path, "/metrics"))
		return respond(server, connection, MHD_HTTP_NOT_FOUND, "see /metrics\n");

	metrics = exporter__print(server->exporter, &err);
	if (!metrics)
		return respond(server, connection, MHD_HTTP_INTERNAL_SERVER_ERROR, err->message);
	return respond(server, connection, MHD_HTTP_OK, metrics->str);
}

static struct addrinfo *resolve(const char *where, GError **err)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	const char *colon = strrchr(where, ':'), *port = colon ? colon + 1 : where;
	g_autofree char *host = colon ? g_strndup(where, colon - where) : g_strdup("127.0.0.1");
	bool bracketed = *host == '[' && g_str_has_suffix(host, "]");
	int ret;

	if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) ||
	    (strchr(host, ':') && !bracketed))
		return fail_null(err, "'%s' is not like 9464, 0.0.0.0:9464 or [::1]:9464", where);
	if (!*host)
		return fail_null(err, "give %s for loopback, or 0.0.0.0:%s for every address", port,
				 port);

	if (bracketed)
		host[strlen(host) - 1] = '\0';
	ret = getaddrinfo(host + bracketed, port, &hints, &found);
	if (ret)
		return fail_null(err, "cannot find the address of '%s': %s", host + bracketed,
				 gai_strerror(ret));
	return found;
}

/* Makes the socket here, because libmicrohttpd would not say why a bind failed. */
static int listen_on(const char *where, GError **err)
{
	struct addrinfo *address = resolve(where, err);
	int fd, on = 1;

	if (!address)
		return error__blame_usage(err);

	fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN)) {
		error__set(err, "cannot listen on %s: %s; choose another address or port", where,
			   g_strerror(errno));
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	freeaddrinfo(address);
	return fd;
}

static char *url_of(int fd)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	struct sockaddr_storage address = {};
	socklen_t len = sizeof(address);
	bool v6;

	getsockname(fd, (struct sockaddr *)&address, &len);
	getnameinfo((struct sockaddr *)&address, len, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	v6 = address.ss_family == AF_INET6;
	return g_strdup_printf("http://%s%s%s:%s/metrics", v6 ? "[" : "", host, v6 ? "]" : "", port);
}

/* The collector handles all signals, so the server's thread starts with them blocked. */
static void start_daemon(struct server *server, int fd)
{
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	server->daemon = mhd(start_daemon, MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
			     NULL, NULL, handle, server, MHD_OPTION_LISTEN_SOCKET, fd,
			     MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
			     MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

struct server *server__start(const char *where, struct exporter *exporter, GError **err)
{
	struct server *server;
	int fd;

	if (library__load(LIBRARY_MICROHTTPD, err))
		return NULL;
	fd = listen_on(where, err);
	if (fd < 0)
		return NULL;

	server = g_new(struct server, 1);
	*server = (struct server){ .exporter = exporter, .url = url_of(fd) };
	start_daemon(server, fd);
	if (server->daemon)
		return server;
	error__set(err, "cannot start the HTTP server: %s", g_strerror(errno));
	server__stop(server);
	return NULL;
}

void server__stop(struct server *server)
{
	if (server->daemon)
		mhd(stop_daemon, server->daemon);
	g_free(server->url);
	g_free(server);
}

const char *server__url(const struct server *server)
{
	return server->url;
}
