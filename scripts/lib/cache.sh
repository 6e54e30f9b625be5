# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cache outside the checkout, and the sandbox that runs programs from it. The caller sets $top.

shopt -s inherit_errexit
: "${top:?}"
cache=${XDG_CACHE_HOME:-~/.cache}/perfledger

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "${failure:-1}"
}

# Prints the entries of the named lists in scripts/packages.
packages() {
	(cd "$top/scripts/packages" && grep -hv -e '^#' -e '^$' "$@" | LC_ALL=C sort -u)
}

# cached NAME RECIPE [ARG...]
#
# Prints the directory that "RECIPE DIR ARG..." filled, running it if need be. An entry is named
# after its recipe's text and arguments and never changes once it has that name, so checkouts that
# differ can share the cache while they run. A recipe stops at its first error through "set -e",
# which bash suspends inside a condition: never call this, even indirectly, under "if" or "||".
cached() {
	local name=$1 recipe=$2 key entry
	shift 2

	key=$({ declare -f "$recipe"; printf '%s\n' "${@#"$cache"}"; } | sha256sum)
	entry=$cache/$name-${key:0:12}
	if [[ ! -d $entry ]]; then
		mkdir -p "$cache/locks"
		(
			flock -n 9 || { say "waiting for another process to make $name"; flock 9; }
			[[ ! -d $entry ]] || exit 0
			say "making $name in $cache (once)"
			SECONDS=0
			rm -rf "$entry.part"
			mkdir "$entry.part"
			"$recipe" "$entry.part" "$@"
			mv "$entry.part" "$entry"
			say "made $name in $SECONDS s"
		) 9>"$cache/locks/${entry##*/}" >&2 </dev/null
	fi
	printf '%s\n' "$entry"
}

# sandbox_command ROOT [BWRAP-OPTION...] COMMAND...
#
# Sets $sandbox to a command line that runs COMMAND as root among ROOT's programs, with no network.
sandbox_command() {
	local root=$1/tree dir
	shift

	sandbox=(bwrap --die-with-parent --unshare-pid --unshare-net --clearenv
		--setenv PATH /usr/sbin:/usr/bin --setenv LC_ALL C.UTF-8
		--ro-bind "$root/usr" /usr --ro-bind "$root/etc" /etc
		--dev /dev --proc /proc --tmpfs /tmp)
	for dir in bin sbin lib lib32 lib64; do
		sandbox+=(--symlink "usr/$dir" "/$dir")
	done
	((EUID == 0)) || sandbox+=(--unshare-user --uid 0 --gid 0 --cap-add ALL)
	sandbox+=("$@")
}

sandbox() {
	sandbox_command "$@"
	"${sandbox[@]}"
}
