# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's kernel source: the test harness, checkpatch and other files that are not ours to commit.

: "${cache:?}"

source_archive() {
	local deb

	deb=$(with_apt trixie amd64 fetch_only linux-source-6.12)
	dpkg-deb --fsys-tarfile "$cache/apt/debs/$deb" | tar -xO ./usr/src/linux-source-6.12.tar.xz |
		xz -d -T0
}

# unpack_source DIR PATTERN...
unpack_source() {
	source_archive | tar -x -C "$1" --strip-components=1 --no-same-owner --wildcards "${@:2}"
}

make_source() {
	local dir=$1
	shift

	unpack_source "$dir" "${@/#/linux-source-6.12/}"
}

linux_source() {
	cached source make_source 'tools/testing/selftests/kselftest*' \
		scripts/{checkpatch.pl,const_structs.checkpatch,spelling.txt} \
		tools/net/ynl Documentation/netlink tools/perf/pmu-events
}

make_newest_pmu_events() {
	local name deb

	name=$(with_apt trixie-backports amd64 apt-cache depends --important linux-source |
		awk '$1 == "Depends:" { print $2 }')
	deb=$(with_apt trixie-backports amd64 fetch_only "$name")
	dpkg-deb --fsys-tarfile "$cache/apt/debs/$deb" | tar -xO "./usr/src/$name.tar.xz" | xz -d -T0 |
		tar -x -C "$1" --strip-components=1 --no-same-owner "$name/tools/perf/pmu-events"
}

# perf's events and metrics from the kernel in trixie-backports, which is also the newest guest.
newest_pmu_events() {
	cached pmu-events make_newest_pmu_events
}
