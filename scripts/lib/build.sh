# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds for a guest, with the guest's compilers, into the checkout's build/.

: "${top:?}"

# Locks build/$1, and empties it unless it was built against the cache entries that follow.
claim_build_dir() {
	local dir=$top/build/$1 lock

	exec {lock}>"$top/build/.lock-$1"
	flock $lock
	shift

	[[ -e $dir/.against && $(<"$dir/.against") == "$*" ]] && return
	rm -rf "$dir"
	mkdir "$dir"
	echo "$*" >"$dir/.against"
}

# guest_make KERNEL MODULE-DIR MAKE-ARGUMENT...
#
# If the first argument is "module", it is the only target, and waits for no other build.
guest_make() (
	local name=$1 module=$2 arch tools guest kernel linux
	shift 2

	arch=$(kernel_arch "$name")
	tools=$(root amd64)
	guest=$(root "$arch")
	kernel=$(kernel "$name")
	linux=$(linux_source)

	mkdir -p "$top/build"
	[[ $1 == module ]] || claim_build_dir "$arch" "$guest" "$linux"
	claim_build_dir "$module" "$kernel"
	sandbox "$tools" --ro-bind "$top" /perfledger --bind "$top/build" /perfledger/build \
		--ro-bind "$kernel" /kernel --ro-bind "$guest/tree" /sysroot --ro-bind "$linux" /linux \
		--setenv PERFLEDGER_LINUX_SRC /linux \
		make -s -j"$(nproc)" -C /perfledger/scripts/guest \
		GUEST_ARCH="$arch" MODULE="$module" "$@" >&2 </dev/null
)
