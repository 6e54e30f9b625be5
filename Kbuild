# SPDX-License-Identifier: GPL-2.0

obj-m := perfledger.o
perfledger-y := $(addprefix kmod/, main.o netlink.o lifetime.o session.o message.o reader.o \
	queue.o unpack.o tracepoints.o tasks.o argv.o cgroups.o ledger.o table.o counters.o irqs.o \
	mmap_hook.o mappings.o files.o page_cache.o build_id.o \
	waits.o waiters.o wakers.o wait_causes.o wait_snapshot.o wait_stacks.o open_stacks.o)
perfledger-$(CONFIG_X86) += kmod/faults.o

ccflags-y := -I$(src)/include/uapi -I$(obj)
# A compiler cannot tell what the kernel exports.
ccflags-y += $(shell grep -qsw stack_trace_save_tsk $(objtree)/Module.symvers && \
	echo -DPL_HAVE_STACK_TRACE_SAVE_TSK)

targets += probes.h
clean-files := probes.h

quiet_cmd_probes = PROBE   $@
      cmd_probes = : $(KERNELRELEASE); $(CONFIG_SHELL) $(src)/kmod/probes.sh $< \
		   $(CC) $(filter-out -Wp$(comma)%,$(c_flags)) > $@

$(obj)/probes.h: $(src)/kmod/probes.c $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,probes)

$(addprefix $(obj)/,$(perfledger-y)): $(obj)/probes.h
