# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian 13 roots. The x86-64 one is the guest's root, the build environment and QEMU's home; the
# arm64 one is the guest's root and the cross compiler's sysroot.
#
# Packages are only unpacked. That needs neither privilege nor an emulator, and the little that
# their maintainer scripts would add is done here.

# make_root DIR ARCH PACKAGE...
make_root() {
	local dir=$1 arch=$2 tree=$1/tree tools=$1 debs link
	shift 2

	debs=$(with_apt trixie "$arch" fetch_closure "$@")
	# shellcheck disable=SC2086 # one name a word
	unpack "$tree" $debs

	cp "$tree/usr/share/base-passwd/passwd.master" "$tree/etc/passwd"
	cp "$tree/usr/share/base-passwd/group.master" "$tree/etc/group"
	cp "$tree/usr/share/libc-bin/nsswitch.conf" "$tree/etc/"
	echo '127.0.0.1 localhost guest' >"$tree/etc/hosts"
	ln -s ../proc/self/mounts "$tree/etc/mtab"
	mkdir -p "$tree"/{mnt,opt,usr/local/bin}
	for link in awk:mawk cc:gcc c++:g++ pager:more which:which.debianutils; do
		[[ ! -e $tree/usr/bin/${link#*:} ]] || ln -sf "${link#*:}" "$tree/usr/bin/${link%:*}"
	done

	if [[ $arch == amd64 ]]; then
		ln -s usr/lib32 "$tree/lib32"
		ln -s ../lib32/ld-linux.so.2 "$tree/usr/lib/"
		sandbox "$tools" --bind "$tree" /mnt ldconfig -r /mnt
	else
		tools=$(root amd64)
	fi
	# Without byte code, an emulated Python takes seconds longer to start.
	sandbox "$tools" --bind "$tree" /mnt sh -c \
		'python3 -m compileall -qq -j0 -s /mnt -p / /mnt/usr/lib/python3*'
	sandbox "$tools" --bind "$dir" /mnt \
		mke2fs -q -t ext4 -O ^has_journal,^metadata_csum -m0 -d /mnt/tree /mnt/disk.img 8G
}

# root ARCH
root() {
	local lists=(guest libraries) names

	[[ $1 != amd64 ]] || lists+=(tools)
	names=$(packages "${lists[@]}")
	# shellcheck disable=SC2086 # one name a word
	cached "root-$1" make_root "$1" $names
}

# A root with Debian's compilers, servers and runtimes, for the tests in selftests/programs.
programs_root() {
	local names

	names=$(packages guest libraries programs)
	# shellcheck disable=SC2086 # one name a word
	cached root-programs make_root amd64 $names
}
