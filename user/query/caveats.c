// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "query/caveats.h"
#include "query/losses.h"

static void add_line(struct caveats *caveats, char *line)
{
	g_ptr_array_add(caveats->lines, line);
	caveats->in_span = true;
}

static void check_balance(struct caveats *caveats, const struct balance *balance)
{
	struct thread_balance threads = { .is_exact = true };

	balance__of_threads(balance, &threads);
	if (threads.unknown)
		add_line(caveats, g_strdup_printf("waits: %.3f ms of the threads' time is unknown",
						  threads.unknown / 1e6));
	if (!threads.is_exact)
		add_line(caveats, g_strdup("waits: NOT EXACT; the parts do not add up to the lifetimes"));
	if (!balance__line_is_zero(balance, BALANCE_UNATTRIBUTED))
		add_line(caveats, g_strdup_printf("unattributed: %.3f ms on a CPU, with its counts",
			 balance__line(balance, BALANCE_UNATTRIBUTED)[VALUE_ON_CPU] / 1e6));
	if (!balance__is_exact(balance))
		add_line(caveats, g_strdup("balance: NOT EXACT; the parts do not add up to the total"));
}

int caveats__init(struct caveats *caveats, struct recording *rec, struct span span,
		  const struct balance *balance, GError **err)
{
	struct losses *losses = losses__new(rec, span, err);

	*caveats = (struct caveats){ .lines = g_ptr_array_new_with_free_func(g_free) };
	if (!losses)
		return -1;
	losses__describe(losses, caveats->lines);
	for (int kind = 0; kind < NR_LOSS_KINDS; kind++)
		caveats->in_span |= losses->amounts[kind] > 0;
	if (balance)
		check_balance(caveats, balance);
	caveats->any = caveats->in_span || losses__any(losses);
	losses__free(losses);
	return 0;
}

void caveats__release(struct caveats *caveats)
{
	g_clear_pointer(&caveats->lines, g_ptr_array_unref);
}

int query__check_strict(const struct query *query, const struct balance *balance, GError **err)
{
	struct caveats caveats __release_caveats = {};
	g_autoptr(GString) reasons = g_string_new(NULL);
	g_autofree struct balance *own = NULL;

	if (!balance) {
		own = balance__read(query->rec, query->span, err);
		if (!own)
			return -1;
	}
	if (caveats__init(&caveats, query->rec, query->span, balance ?: own, err))
		return -1;
	if (!caveats.any)
		return 0;

	/* An indented line is a detail of the one above it. */
	for (guint i = 0; i < caveats.lines->len; i++)
		if (*(char *)caveats.lines->pdata[i] != ' ')
			g_string_append_printf(reasons, "%s%s", reasons->len ? ". " : "",
					       (char *)caveats.lines->pdata[i]);
	return fail(err, "--strict: %s", reasons->str);
}
