# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guests' kernels. Each is a directory, seen as /kernel in the sandbox, that holds vmlinuz,
# build/ for out-of-tree modules and lib/modules/.

: "${top:?}"

kernel_arch() {
	case $1 in
	arm64) echo arm64 ;;
	6.1 | 6.12 | 7.3 | rt | debug) echo amd64 ;;
	*) die "unknown kernel '$1': choose 6.1, 6.12, 7.3, rt, arm64 or debug" ;;
	esac
}

# make_debian_kernel DIR SUITE ARCH FLAVOUR
make_debian_kernel() {
	local dir=$1 suite=$2 arch=$3 flavour=$4-$3 names debs tools release

	names=$(with_apt "$suite" "$arch" kernel_packages linux-{image,headers}-"$flavour" | sort -u)
	# kbuild's programs run on the host, whatever the kernel runs on.
	# shellcheck disable=SC2046 # one name a word
	debs=$(with_apt "$suite" "$arch" fetch_only $(grep -v kbuild <<<"$names")
		with_apt "$suite" amd64 fetch_only $(grep kbuild <<<"$names"))
	# shellcheck disable=SC2086 # one name a word
	unpack "$dir" $debs

	release=$(ls "$dir/lib/modules")
	cp "$(find "$dir" -type f -name 'vmlinuz*' -print -quit)" "$dir/vmlinuz"
	ln -s "usr/src/linux-headers-$release" "$dir/build"
	sed -i 's,/usr/src/,/kernel&,' "$dir/build/Makefile"
	tools=$(root amd64)
	sandbox "$tools" --bind "$dir" /kernel depmod -b /kernel "$release"
}

# make_debug_kernel DIR RECIPE CONFIG
make_debug_kernel() {
	local dir=$1 tools

	echo "$3" >"$dir/wanted.config"
	tools=$(root amd64)
	source_archive | sandbox "$tools" --bind "$dir" /kernel bash -c "$2"
}

# kernel NAME
kernel() {
	case $1 in
	6.1) cached kernel-6.1 make_debian_kernel bookworm amd64 cloud ;;
	6.12) cached kernel-6.12 make_debian_kernel trixie amd64 cloud ;;
	7.3) cached kernel-7.3 make_debian_kernel trixie-backports amd64 cloud ;;
	rt) cached kernel-rt make_debian_kernel trixie amd64 rt ;;
	arm64) cached kernel-arm64 make_debian_kernel trixie arm64 cloud ;;
	debug)
		cached kernel-debug make_debug_kernel \
			"$(grep -v '^\s*#' "$top/scripts/guest/build-debug-kernel")" \
			"$(grep CONFIG_ "$top/scripts/guest/debug.config")"
		;;
	*) kernel_arch "$1" ;;
	esac
}

# make_initramfs DIR KERNEL ARCH INIT
make_initramfs() {
	local dir=$1 kernel=$2 guest tools

	guest=$(root "$3")
	tools=$(root amd64)
	mkdir -p "$dir"/tree/{dev,modules,root,sys}
	cp "$guest/tree/usr/bin/busybox" "$dir/tree/"
	echo "$4" >"$dir/tree/init"
	chmod +x "$dir/tree/init"
	# The modules are unpacked here, where that is quick, and numbered in the order they load.
	# shellcheck disable=SC2016 # the inner shell expands them
	sandbox "$tools" --ro-bind "$kernel" /kernel --bind "$dir" /mnt --chdir /mnt/tree \
		bash -e -o pipefail -c '
		n=10
		for module in $(modprobe -d /kernel -S "$(ls /kernel/lib/modules)" -aD \
				virtio_pci virtio_blk virtiofs ext4 |
				awk "\$1 == \"insmod\" && !seen[\$2]++ { print \$2 }"); do
			n=$((n + 1))
			xz -dcf "$module" >"modules/$n-$(basename "$module" .xz)"
		done
		find . | cpio --quiet -o -H newc -R 0:0 >../initramfs'
	rm -r "$dir/tree"
}

# initramfs KERNEL-DIR ARCH
initramfs() {
	cached initramfs make_initramfs "$1" "$2" "$(<"$top/scripts/guest/early-init")"
}
