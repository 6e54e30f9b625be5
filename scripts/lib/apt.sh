# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian packages of any suite and architecture, unpacked without being installed.

: "${cache:?}"

debian_mirror() {
	local mirror

	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || die "apt knows no Debian mirror: run apt-get update"
	echo "$mirror"
}

# with_apt SUITE ARCH COMMAND...
#
# Runs COMMAND with apt pointed at a private state, in which nothing is installed. It starts in an
# empty directory, because apt names only the files that a directory lacks.
with_apt() (
	local suite=$1 arch=$2 state=$cache/apt/$1-$2 mirror
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	shift 2

	mkdir -p "$state"/{lists/partial,empty} "$cache/apt/debs/partial"
	exec 8>"$cache/locks/apt"
	flock 8
	[[ -e $state/status ]] || touch "$state/status"
	mirror=$(debian_mirror)
	echo "deb [signed-by=$keyring] $mirror $suite main" >"$state/sources.list"
	# Keep the host's settings, for its proxy, but not its hooks.
	apt-config dump | grep '^Acquire::' >"$state/apt.conf"
	cat >>"$state/apt.conf" <<-EOF
		Dir::Etc::Main "/dev/null";
		Dir::Etc::Parts "$state/empty";
		Dir::Etc::Preferences "$state/empty/none";
		Dir::Etc::PreferencesParts "$state/empty";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/empty";
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		Dir::Cache::Archives "$cache/apt/debs";
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::GzipIndexes "false";
		Acquire::Languages { "none"; };
		Acquire::Retries "3";
	EOF
	export APT_CONFIG=$state/apt.conf
	cd "$state/empty" || exit
	if [[ ! $(find "$state" -maxdepth 1 -name updated -mmin -360) ]]; then
		apt-get -qq --error-on=any update >&2
		touch "$state/updated"
	fi
	"$@"
)

# Downloads packages with all they depend on, and prints the files' names.
fetch_closure() {
	apt-get -qq --download-only install "$@" >&2
	apt-get -qq --print-uris -o Dir::Cache::Archives="$PWD" install "$@" | cut -d' ' -f2
}

# Downloads just these packages, and prints the files' names.
fetch_only() {
	(cd "$cache/apt/debs" && apt-get -qq download "$@" >&2)
	apt-get -qq --print-uris download "$@" | cut -d' ' -f2
}

# Prints the packages of the kernel itself that meta-packages stand for. Their names hold an ABI
# number, and how the kernel is split among them differs between suites.
kernel_packages() {
	local pattern='^linux-(image|binary|modules|headers|kbuild|base)-' found

	found=$(apt-cache depends --important "$@" | awk '$1 == "Depends:" { print $2 }' |
		grep -E "$pattern" | sort -u) || return 0
	echo "$found"
	# shellcheck disable=SC2086 # one name a word
	kernel_packages $found
}

# unpack DIR FILE...
unpack() {
	local dir=$1
	shift

	# Older packages still ship /lib, which must land in /usr/lib.
	mkdir -p "$dir/usr/lib"
	ln -sfn usr/lib "$dir/lib"
	# Leave out the manuals, and drivers for hardware that no guest has.
	# shellcheck disable=SC2016 # the inner shell expands them
	printf '%s\n' "$@" | (cd "$cache/apt/debs" && xargs -n1 -P"$(nproc)" bash -o pipefail -c '
		dpkg-deb --fsys-tarfile "$1" | tar -xp -C "$0" --keep-directory-symlink \
			--no-same-owner --exclude=./usr/share/{doc,info,locale,man} \
			--exclude="*/modules/*/kernel/"{sound,drivers/net/{ethernet,wireless}} \
			--exclude="*/modules/*/kernel/drivers/"{gpu,iio,infiniband,media,scsi,usb}' "$dir")
}
