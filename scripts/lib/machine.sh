# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The emulated machine. Booting takes most of a short command's time, so each kind of machine is
# booted once, saved before it has touched a disk, and resumed for every command.

: "${top:?}"

# machine_command ARCH CPUS MEMORY ICOUNT PARALLEL PAUTH
#
# Sets $qemu to QEMU's command line, less the disk. Its paths are the sandbox's.
machine_command() {
	local arch=$1 cpus=$2 memory=$3 icount=$4 parallel=$5 pauth=$6 cpu=cortex-a57
	local boot='loglevel=5 panic=-1 oops=panic mitigations=off audit=0 cryptomgr.notests'

	boot+=' init_on_alloc=0 log_buf_len=4M printk.devkmsg=on'
	if [[ $arch == arm64 ]]; then
		# QEMU's own algorithm is several times faster to emulate than Arm's.
		[[ ! $pauth ]] || cpu=max,pauth-impdef=on,sve=off,sme=off
		qemu=(qemu-system-aarch64 -machine 'virt,gic-version=3' -cpu "$cpu")
		boot+=' console=ttyAMA0'
	else
		qemu=(qemu-system-x86_64 -machine pc)
		boot+=' console=ttyS0 tsc=reliable no_timer_check reboot=triple'
		if [[ ! $icount && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
			qemu+=(-accel kvm -cpu host)
		else
			qemu+=(-cpu 'qemu64,+rdrand')
			# With a thread for each CPU, one can translate the int3 that another is just
			# taking out of the kernel's text, and then trap on it after it is gone.
			[[ $parallel || $icount ]] || qemu+=(-accel 'tcg,thread=single')
		fi
	fi
	if [[ $icount ]]; then
		qemu+=(-icount 'shift=0,sleep=off')
	elif [[ $arch == arm64 && ! $pauth ]]; then
		# The emulated PMU has no "instructions" without it.
		qemu+=(-icount shift=0)
	fi
	qemu+=(-nodefaults -no-user-config -display none -no-reboot -smp "$cpus" -m "$memory"
		-object "memory-backend-memfd,id=ram,size=$memory,share=on"
		-machine memory-backend=ram -global migration.mapped-ram=on
		-serial file:/host/run/console
		-kernel /host/kernel/vmlinuz -initrd /initramfs/initramfs -append "$boot"
		-chardev 'socket,id=host,path=/tmp/virtiofs'
		-device 'vhost-user-fs-pci,chardev=host,tag=host')
}

# make_booted_machine DIR HOST-CPU TOOLS KERNEL INITRAMFS QEMU...
make_booted_machine() {
	local dir=$1 tools=$3 kernel=$4 initramfs=$5 arguments=("$@")
	shift 5

	touch "$dir"/{console,monitor}

	{
		until grep -q ^booted "$dir/console" || [[ -e $dir/stopped ]]; do sleep 0.1; done
		[[ -e $dir/stopped ]] || printf '%s\n' 'migrate_set_parameter max-bandwidth 100G' \
			'migrate file:/host/run/state'
		# "migrate" returns once memory is saved, before the devices are.
		until grep -qE 'tatus: (completed|failed)' "$dir/monitor" || [[ -e $dir/stopped ]]; do
			echo 'info migrate'
			sleep 0.2
		done
		[[ -e $dir/stopped ]] || echo quit
	} | {
		sandbox "$tools" --dev-bind-try /dev/kvm /dev/kvm --ro-bind "$top" /host/checkout \
			--ro-bind "$kernel" /host/kernel --ro-bind "$initramfs" /initramfs \
			--bind "$dir" /host/run timeout 600 /host/checkout/scripts/guest/qemu "$@" \
			-blockdev "null-co,node-name=disk,size=$((8 << 30)),read-zeroes=on" \
			-device virtio-blk-pci,drive=disk,serial=blank -monitor stdio \
			>"$dir/monitor" || true
		touch "$dir/stopped"
	}
	grep -q 'tatus: completed' "$dir/monitor" ||
		{ cat "$dir/console" "$dir/monitor"; die "the guest did not boot"; }

	# If a busy host stalls it at the wrong moment, the kernel's clock runs many times too fast.
	if grep -q 'PIT calibration deviates' "$dir/console"; then
		((++mistimed < 5)) || die "the host is too busy for the guest to time its clock"
		say "the guest mistimed its clock; booting again"
		rm "$dir"/*
		make_booted_machine "${arguments[@]}"
	fi
}

# booted_machine TOOLS KERNEL INITRAMFS QEMU...
booted_machine() {
	local mistimed=0

	# The host's CPU is part of the key, since the guest calibrates its clock against it.
	cached booted make_booted_machine "$(grep -m1 '^model name' /proc/cpuinfo)" "$@"
}
