// SPDX-License-Identifier: GPL-2.0
/*
 * single_step PROGRAM [ARGUMENT...]
 *
 * Runs a program one instruction at a time. It keeps a shadow stack from the calls, returns and
 * signals that it sees, and compares that with the unwinder's result at every instruction. It prints
 * the totals as JSON, and the first wrong stacks on standard error. It does not follow threads,
 * longjmp() or exceptions.
 */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/ranges.h"
#include "base/tuples.h"
#include "symbols/image.h"
#include "unwind/cursor.h"
#include "unwind/tables.h"

#define MAX_SHOWN 10

struct image {
	char *path;
	struct unwind_tables *tables;
};

struct shadow_frame {
	uint64_t pc, sp;	/* where it goes on */
	bool made_call;
};

static struct {
	pid_t pid;
	struct user_regs_struct raw;
	struct user_state user;
	char stack[64 << 10];
	struct ranges *maps;
	GHashTable *images, *rules;
	GArray *shadow, *ips;
	uint64_t steps, wrong, signals, signed_returns, ends[NR_STACK_ENDS];
} tracee;

static uint64_t peek(uint64_t addr)
{
	return ptrace(PTRACE_PEEKDATA, tracee.pid, addr, NULL);
}

static void transfer_regs(enum __ptrace_request request)
{
	ptrace(request, tracee.pid, NT_PRSTATUS, &(struct iovec){ &tracee.raw, sizeof(tracee.raw) });
}

#ifdef __x86_64__
static void get_regs(struct user_state *user)
{
	const struct user_regs_struct *r = &tracee.raw;

	*user = (struct user_state){
		.regs = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
			  r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip },
		.pc = r->rip,
	};
}

/* At a function's first instruction. */
static struct shadow_frame caller(void)
{
	return (struct shadow_frame){ peek(tracee.raw.rsp), tracee.raw.rsp + 8, true };
}

static bool has_called(uint64_t pc, uint64_t sp)
{
	return tracee.raw.rsp == sp - 8 && caller().pc - pc - 1 < 15 && tracee.raw.rip != caller().pc;
}

static bool has_made_syscall(uint64_t pc)
{
	return (int64_t)tracee.raw.orig_rax >= 0;
}

static int step(int signal)
{
	int status;

	ptrace(PTRACE_SINGLESTEP, tracee.pid, NULL, signal);
	waitpid(tracee.pid, &status, 0);
	return status;
}
#else
static void get_regs(struct user_state *user)
{
	*user = (struct user_state){ .regs[DWARF_REG_SP] = tracee.raw.sp, .pc = tracee.raw.pc };
	memcpy(user->regs, tracee.raw.regs, sizeof(tracee.raw.regs));
	tracee.signed_returns += !!(tracee.raw.regs[30] >> 48);
}

static struct shadow_frame caller(void)
{
	return (struct shadow_frame){ tracee.raw.regs[30], tracee.raw.sp, true };
}

static bool has_called(uint64_t pc, uint64_t sp)
{
	return caller().pc == pc + 4 && tracee.raw.pc != pc + 4;
}

static bool has_made_syscall(uint64_t pc)
{
	return (uint32_t)peek(pc) == 0xd4000001;
}

/* A store-exclusive always fails when it is stepped, so a plain store stands in for it. */
static int step(int signal)
{
	uint64_t pc = tracee.raw.pc, code = peek(pc);
	bool is_exclusive = (code & 0x3fe00000) == 0x08000000;
	int status;

	if (is_exclusive) {
		tracee.raw.regs[code >> 16 & 31] = 0;
		transfer_regs(PTRACE_SETREGSET);
		ptrace(PTRACE_POKETEXT, tracee.pid, pc, code | 0x009f8000);
	}
	ptrace(PTRACE_SINGLESTEP, tracee.pid, NULL, signal);
	waitpid(tracee.pid, &status, 0);
	if (is_exclusive)
		ptrace(PTRACE_POKETEXT, tracee.pid, pc, code);
	return status;
}
#endif

static struct image *find_image(const char *path)
{
	struct image *image = g_hash_table_lookup(tracee.images, path);
	char *bytes = NULL;
	size_t size = 0;

	if (image)
		return image;
	if (!strcmp(path, "[vdso]")) {
		const void *vdso = image__own_vdso(&size);

		bytes = g_memdup2(vdso, size);
	} else {
		g_file_get_contents(path, &bytes, &size, NULL);
	}
	image = g_new(struct image, 1);
	*image = (struct image){ g_strdup(path), unwind_tables__new(image__from_memory(bytes, size)) };
	g_hash_table_insert(tracee.images, image->path, image);
	return image;
}

static void read_maps(void)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", tracee.pid), *text = NULL;
	g_auto(GStrv) lines = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line; line++) {
		struct range range;
		int name_at = 0;

		/* NOLINTNEXTLINE(cert-err34-c) */
		if (sscanf(*line, "%" SCNx64 "-%" SCNx64 " r-xp %" SCNx64 " %*s %*s %n", &range.start,
			   &range.end, &range.offset, &name_at) != 3)
			continue;
		range.object = find_image(*line + name_at);
		ranges__insert(tracee.maps, &range);
	}
}

static const struct rule *find_rule(void *unused, uint64_t pc, bool is_return)
{
	const struct range *map = ranges__find(tracee.maps, pc - is_return);
	const struct image *image = map ? map->object : NULL;
	struct rule **rule;
	bool is_new;

	if (!image || !image->tables)
		return image ? &no_binary_rule : &unmapped_rule;
	rule = tuples__get(tracee.rules, TUPLE(pc, is_return), sizeof(*rule), &is_new);
	if (is_new) {
		*rule = rule__new();
		unwind_tables__find_rule(image->tables, pc - is_return - map->start + map->offset,
					 is_return, *rule);
	}
	return *rule;
}

static void read_state(void)
{
	struct user_state *user = &tracee.user;
	struct iovec local = { tracee.stack, sizeof(tracee.stack) }, remote = local;
	ssize_t len;

	transfer_regs(PTRACE_GETREGSET);
	get_regs(user);
	remote.iov_base = GSIZE_TO_POINTER(user->regs[DWARF_REG_SP]);
	len = process_vm_readv(tracee.pid, &local, 1, &remote, 1, 0);
	g_assert(len > 0);
	user->known_regs = UINT64_MAX;
	user->stack = tracee.stack;
	user->stack_size = len;
	user->stack_is_whole = user->stack_size < sizeof(tracee.stack);
}

/* Level 0 is the caller of the running function. The result is in the unwinder's convention. */
static uint64_t expected_ip(unsigned int level)
{
	const struct shadow_frame *frame;

	if (level >= tracee.shadow->len)
		return 0;
	frame = &g_array_index(tracee.shadow, struct shadow_frame, tracee.shadow->len - 1 - level);
	return frame->pc + !frame->made_call;
}

static void print_address(uint64_t addr)
{
	const struct range *map = ranges__find(tracee.maps, addr);

	if (map)
		fprintf(stderr, " %s+%#" PRIx64, ((struct image *)map->object)->path,
			addr - map->start + map->offset);
	else
		fprintf(stderr, " %#" PRIx64, addr);
}

static void show(const char *what, unsigned int level)
{
	fprintf(stderr, "%s at", what);
	print_address(tracee.user.pc);
	fprintf(stderr, ": frame %u is", level);
	print_address(level < tracee.ips->len ? g_array_index(tracee.ips, uint64_t, level) : 0);
	fputs(" and should be", stderr);
	print_address(expected_ip(level - 1));
	fputc('\n', stderr);
}

static void compare(void)
{
	unsigned int level = 1;
	struct cursor cursor;
	enum stack_end end;

	cursor__init(&cursor, &tracee.user, &(struct fp_chain){});
	end = cursor__unwind(&cursor, find_rule, NULL, g_array_set_size(tracee.ips, 0));
	while (level < tracee.ips->len &&
	       g_array_index(tracee.ips, uint64_t, level) == expected_ip(level - 1))
		level++;

	tracee.steps++;
	tracee.ends[end]++;
	if (level < tracee.ips->len || (end == STACK_COMPLETE && level <= tracee.shadow->len)) {
		if (tracee.wrong++ < MAX_SHOWN)
			show("wrong", level);
	} else if (end != STACK_COMPLETE && tracee.ends[end] <= MAX_SHOWN) {
		show(stack_end_names[end], level);
	}
}

static void push(struct shadow_frame frame, bool made_call)
{
	frame.made_call = made_call;
	g_array_append_val(tracee.shadow, frame);
}

/* @pc and @sp are from before the step. */
static void update_shadow(uint64_t pc, uint64_t sp, bool was_signalled)
{
	GArray *shadow = tracee.shadow;
	const struct shadow_frame *top = NULL;

	if (shadow->len)
		top = &g_array_index(shadow, struct shadow_frame, shadow->len - 1);
	if (was_signalled) {
		push((struct shadow_frame){ .pc = pc, .sp = sp }, false);
		push(caller(), false);
		tracee.signals++;
	} else if (top && top->pc == tracee.user.pc && top->sp == tracee.user.regs[DWARF_REG_SP]) {
		g_array_set_size(shadow, shadow->len - 1);
	} else if (has_called(pc, sp)) {
		push(caller(), true);
	}
}

static int trace(void)
{
	int status, signal = 0;

	waitpid(tracee.pid, &status, 0);
	read_maps();
	read_state();
	for (;;) {
		uint64_t pc = tracee.user.pc, sp = tracee.user.regs[DWARF_REG_SP];

		compare();
		status = step(signal);
		if (!WIFSTOPPED(status))
			return status;
		read_state();
		if (has_made_syscall(pc))
			read_maps();
		update_shadow(pc, sp, signal);
		/* Only this signal has a handler in the programs that are tested. */
		signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
		g_assert(WSTOPSIG(status) != SIGSEGV && WSTOPSIG(status) != SIGILL);
	}
}

int main(int argc, char **argv)
{
	int status;

	tracee.pid = fork();
	if (!tracee.pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	tracee.maps = ranges__new(NULL);
	tracee.images = g_hash_table_new(g_str_hash, g_str_equal);
	tracee.rules = tuples__new();
	tracee.shadow = g_array_new(FALSE, FALSE, sizeof(struct shadow_frame));
	tracee.ips = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	status = trace();

	printf("{\"steps\": %" PRIu64 ", \"complete\": %" PRIu64 ", \"wrong\": %" PRIu64
	       ", \"signals\": %" PRIu64 ", \"signed_returns\": %" PRIu64 "}\n", tracee.steps,
	       tracee.ends[STACK_COMPLETE], tracee.wrong, tracee.signals, tracee.signed_returns);
	fflush(stdout);
	/* The images are never freed, so the check for leaks is left out. */
	_exit(!!status);
}
