// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/library.h"
#include "base/sysfs.h"
#include "source/session.h"
#include "doctor/checks.h"
#include "events/probe.h"

/* The initial namespaces have fixed inode numbers. */
#define INITIAL_USER_NS	0xeffffffdU
#define INITIAL_PID_NS	0xeffffffcU

struct machine {
	struct utsname host;
	bool loaded;
	GError *refusal;	/* why the module does not serve us */
};

static G_GNUC_PRINTF(3, 4) void found(struct finding *finding, enum health health,
				      const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	finding->text = g_strdup_vprintf(fmt, args);
	va_end(args);
	finding->health = health;
}

static bool file_has(const char *path, const char *text)
{
	g_autofree char *contents = sysfs__read("%s", path);

	return contents && strstr(contents, text);
}

static void check_kernel(const struct machine *machine, struct finding *finding)
{
	const char *release = machine->host.release;

	if (strverscmp(release, "6.1") >= 0) {
		found(finding, HEALTH_OK, "Linux %s on %s", release, machine->host.machine);
		return;
	}
	found(finding, machine->loaded ? HEALTH_WARN : HEALTH_FAIL,
	      "Linux %s is older than any that the module is tested on", release);
	finding->fix = g_strdup("boot Linux 6.1 or later");
}

static void check_headers(const struct machine *machine, struct finding *finding)
{
	const char *release = machine->host.release;
	g_autofree char *tree = g_strdup_printf("/lib/modules/%s/build", release);
	g_autofree char *makefile = g_build_filename(tree, "Makefile", NULL);

	if (!access(makefile, F_OK)) {
		found(finding, HEALTH_OK, "in %s", tree);
		return;
	}
	found(finding, machine->loaded ? HEALTH_WARN : HEALTH_FAIL,
	      "none in %s, so the module cannot be built here", tree);
	finding->fix = g_strdup_printf("apt-get install linux-headers-%s (or kernel-devel)", release);
}

static void check_module(const struct machine *machine, struct finding *finding)
{
	const char *release = machine->host.release;
	g_autofree char *index = g_strdup_printf("/lib/modules/%s/modules.dep", release);
	bool installed = file_has(index, "perfledger.ko");

	if (machine->loaded) {
		found(finding, HEALTH_OK, "loaded%s",
		      installed ? "" : " by hand; it is not installed, so it will not load by itself");
	} else if (file_has("/proc/sys/kernel/modules_disabled", "1")) {
		found(finding, HEALTH_FAIL, "not loaded, and kernel.modules_disabled is set");
		finding->fix = g_strdup("name perfledger in /etc/modules-load.d, and reboot");
	} else if (installed) {
		found(finding, HEALTH_FAIL, "installed, but it did not load when asked for");
		finding->fix = g_strdup("run 'modprobe perfledger' as root; if it fails, dmesg says why");
	} else {
		found(finding, HEALTH_FAIL, "not installed for Linux %s", release);
		finding->fix = g_strdup("install perfledger-dkms, or run 'make install-module' as root");
	}
}

static void check_signature(const struct machine *machine, struct finding *finding)
{
	g_autofree char *lockdown = sysfs__read("/sys/kernel/security/lockdown");
	const char *cause = NULL;

	if (lockdown && !strstr(lockdown, "[none]"))
		cause = "the kernel is locked down, as by Secure Boot";
	else if (file_has("/sys/module/module/parameters/sig_enforce", "Y"))
		cause = "module.sig_enforce is on";

	if (!cause) {
		found(finding, HEALTH_OK, "not required");
	} else if (machine->loaded) {
		found(finding, HEALTH_OK, "required (%s), and the module is loaded", cause);
	} else {
		found(finding, HEALTH_FAIL, "required: %s", cause);
		finding->fix = g_strdup("mokutil --import /var/lib/dkms/mok.pub, and reboot; without DKMS, sign the module with the kernel's sign-file");
	}
}

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, data);
	return (data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) ||
	       (data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

/* A kernel without that kind of namespace has only the initial one. */
static bool in_namespace(const char *path, ino_t wanted)
{
	struct stat st;

	return stat(path, &st) || st.st_ino == wanted;
}

static bool can_count(GError **err)
{
	struct event *clock = event__parse("cpu-clock", err);
	int fd = clock ? event__open(clock, sched_getcpu(), -1, err) : -1;

	g_clear_pointer(&clock, event__free);
	return fd >= 0 && !close(fd);
}

/* Errors are "cause; fix". */
static void found_error(struct finding *finding, const GError *err, const char *fix)
{
	g_auto(GStrv) parts = g_strsplit(err->message, "; ", 2);

	found(finding, HEALTH_FAIL, "%s", parts[0]);
	finding->fix = g_strdup(parts[1] ?: fix);
}

static void check_privileges(const struct machine *machine, struct finding *finding)
{
	const char *policy = "allow it in the seccomp filter or security policy that confines you";
	g_autoptr(GError) err = NULL;

	if (!in_namespace("/proc/self/ns/pid", INITIAL_PID_NS) ||
	    !in_namespace("/proc/self/ns/user", INITIAL_USER_NS)) {
		found(finding, HEALTH_FAIL, "this is not the host's pid or user namespace");
		finding->fix = g_strdup("run on the host, or in a container that shares its pid, user and network namespaces");
	} else if (!has_capability(CAP_PERFMON)) {
		found(finding, HEALTH_FAIL, "without CAP_PERFMON, you can only read recordings");
		finding->fix = g_strdup("run as root");
	} else if (machine->loaded && machine->refusal) {
		found_error(finding, machine->refusal, policy);
	} else if (!can_count(&err)) {
		found_error(finding, err, policy);
	} else if (!has_capability(CAP_CHECKPOINT_RESTORE)) {
		found(finding, HEALTH_WARN, "enough to count, but not to read every mapped file");
		finding->fix = g_strdup("run as root, or add CAP_CHECKPOINT_RESTORE");
	} else {
		found(finding, HEALTH_OK, "enough to record");
	}
}

static void check_pmu(const struct machine *machine, struct finding *finding)
{
	struct event *cycles = event__parse("cycles", NULL);
	bool has_pmu = cycles && !event__lacks_pmu(cycles);
	g_autoptr(GError) why = NULL;
	enum probe_result result = has_pmu ? events__probe(&cycles, 1, &why) : PROBE_FAILS;

	g_clear_pointer(&cycles, event__free);
	if (result == PROBE_RUNS) {
		found(finding, HEALTH_OK, "cycles count%s",
		      file_has("/proc/sys/kernel/nmi_watchdog", "1") ?
		      "; 'sysctl kernel.nmi_watchdog=0' may free one more counter" : "");
	} else if (result == PROBE_DENIED) {
		found(finding, HEALTH_WARN, "not checked, as this user may not open a counter");
		finding->fix = g_strdup("run as root");
	} else if (has_pmu) {
		found_error(finding, why, "stop what has pinned the counters");
		finding->health = HEALTH_WARN;
	} else {
		found(finding, HEALTH_WARN, "cycles do not count; software events and tracepoints do");
		finding->fix = g_strdup("in a virtual machine, have the host expose its PMU");
	}
}

/* The module follows the perf_event controller's v1 hierarchy if it has one, else the v2 tree. */
static void check_cgroups(const struct machine *machine, struct finding *finding)
{
	g_autofree char *own = sysfs__read("/proc/self/cgroup");
	struct statfs fs;

	if (own && g_regex_match_simple("^\\d+:([^:]*,)?perf_event[,:]", own,
					G_REGEX_MULTILINE | G_REGEX_RAW, 0))
		found(finding, HEALTH_WARN,
		      "v1: counts follow the perf_event hierarchy, where systemd puts no services");
	else if (!statfs("/sys/fs/cgroup", &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
		found(finding, HEALTH_OK, "v2, at /sys/fs/cgroup");
	else if (file_has("/proc/self/mounts", " cgroup2 "))
		found(finding, HEALTH_OK, "counts follow the v2 tree, which is not at /sys/fs/cgroup");
	else
		found(finding, HEALTH_WARN,
		      "neither v2 nor the perf_event controller is mounted, so all may count as /");

	if (finding->health != HEALTH_OK)
		finding->fix = g_strdup("mount cgroup v2 alone; with systemd, boot with systemd.unified_cgroup_hierarchy=1");
}

static void check_libraries(const struct machine *machine, struct finding *finding)
{
	g_autoptr(GString) missing = g_string_new(NULL);

	for (enum library library = 0; library < NR_LIBRARIES; library++)
		if (library__load(library, NULL))
			library__describe(library, g_string_append(missing, missing->len ? "; " : ""));
	if (!missing->len) {
		found(finding, HEALTH_OK, "every optional feature has its library");
		return;
	}
	found(finding, HEALTH_WARN, "missing: %s", missing->str);
	finding->fix = g_strdup("for those features, install the libraries and use a perfledger that is not static");
}

static void finding__clear(gpointer data)
{
	struct finding *finding = data;

	g_free(finding->text);
	g_free(finding->fix);
}

GArray *checks__run(void)
{
	static const struct {
		const char *name;
		void (*run)(const struct machine *machine, struct finding *finding);
	} checks[] = {
		{ "kernel", check_kernel },
		{ "headers", check_headers },
		{ "module", check_module },
		{ "signature", check_signature },
		{ "privileges", check_privileges },
		{ "pmu", check_pmu },
		{ "cgroups", check_cgroups },
		{ "libraries", check_libraries },
	};
	GArray *findings = g_array_new(FALSE, FALSE, sizeof(struct finding));
	struct machine machine = {};

	uname(&machine.host);
	session__free(session__connect(&machine.refusal));
	machine.loaded = !machine.refusal || !access("/sys/module/perfledger/initstate", F_OK);

	g_array_set_clear_func(findings, finding__clear);
	for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
		struct finding finding = { .check = checks[i].name };

		checks[i].run(&machine, &finding);
		g_array_append_val(findings, finding);
	}
	g_clear_error(&machine.refusal);
	return findings;
}
