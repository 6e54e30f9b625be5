# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A perf that has --bpf-counters, which Debian's lacks, for the benchmark to compare with.

make_bpf_perf() {
	local dir=$1 tree=linux-source-6.12 feature flags=()

	mkdir "$dir/source"
	unpack_source "$dir/source" $tree/{tools,scripts,include,lib,kernel/bpf,Makefile} \
		"$tree/arch/*/include" $tree/arch/x86/{Makefile,lib,tools,entry} $tree/arch/arm64/tools
	# It must run on the guest's libraries, so it links with as few as it can.
	for feature in AUXTRACE CAPSTONE DEMANGLE DWARF JEVENTS JVMTI LIBAUDIT LIBBABELTRACE LIBCAP \
		LIBCRYPTO LIBDEBUGINFOD LIBLLVM LIBNUMA LIBPERL LIBPFM4 LIBPYTHON LIBTRACEEVENT \
		LIBUNWIND LIBZSTD LZMA SDT SHELLCHECK SLANG; do
		flags+=("NO_$feature=1")
	done
	env -u MAKEFLAGS make -C "$dir/source/tools/perf" -j"$(nproc)" BUILD_BPF_SKEL=1 WERROR=0 \
		DEBUG=0 "${flags[@]}" perf >"$dir/log" 2>&1 ||
		{ tail -n 30 "$dir/log"; die "perf did not build"; }
	mv "$dir/source/tools/perf/perf" "$dir/perf"
	rm -r "$dir/source"
}

bpf_perf() {
	cached perf make_bpf_perf
}
