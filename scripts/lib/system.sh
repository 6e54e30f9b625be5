# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A root that is more like a user's machine: it has systemd, dpkg's database, and the modules and
# headers of the 6.12 guest where Debian puts them.

: "${cache:?}"

# register_package DPKG-DIR FILE
#
# Tells dpkg that an unpacked package is installed, so that others can depend on it.
register_package() {
	local deb=$cache/apt/debs/$2 name file

	# shellcheck disable=SC2016 # dpkg-deb expands them
	name=$(dpkg-deb -W --showformat '${Package} ${Architecture} ${Multi-Arch}' "$deb" |
		awk '{ print $1 ($3 == "same" ? ":" $2 : "") }')
	dpkg-deb --control "$deb" "$1/control"
	{ echo 'Status: install ok installed'; cat "$1/control/control"; echo; } >>"$1/status"
	dpkg-deb --fsys-tarfile "$deb" | tar -t | sed -e 's,^\./$,./.,' -e 's,^\.,,' -e 's,/$,,' \
		>"$1/info/$name.list"
	for file in shlibs symbols; do
		[[ ! -e $1/control/$file ]] || mv "$1/control/$file" "$1/info/$name.$file"
	done
	rm -r "$1/control"
}

# make_system_root DIR KERNEL PACKAGE...
make_system_root() {
	local dir=$1 kernel=$2 tree=$1/tree debs deb
	shift 2

	mkdir -p "$tree"/var/lib/dpkg/{info,updates} "$tree/etc"
	echo 1 >"$tree/var/lib/dpkg/info/format"
	debs=$(with_apt trixie amd64 fetch_closure "$@")
	for deb in $debs; do
		register_package "$tree/var/lib/dpkg" "$deb"
	done

	cp -a "$kernel"/{boot,usr} "$tree"
	sed -i 's,/kernel/usr/,/usr/,' "$tree"/usr/src/linux-headers-*-amd64/Makefile
	# Without one, systemd would ask for the settings of a new machine.
	printf '%032x\n' 1 >"$tree/etc/machine-id"
	make_root "$dir" amd64 "$@"
}

system_root() {
	local kernel names

	kernel=$(kernel 6.12)
	names=$(packages guest libraries system)
	# shellcheck disable=SC2086 # one name a word
	cached root-system make_system_root "$kernel" $names
}
