#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: probes.sh probes.c CC [FLAG...]
# Prints "#define PL_HAVE_X" for each "#ifdef PROBE_X" section that compiles.
set -eu

source=$1
shift
set -- "$@" -fsyntax-only -Werror=implicit-function-declaration \
	-Werror=incompatible-pointer-types "$source"

# With no section chosen it must compile, or a broken toolchain would pass for an old kernel.
"$@"

sed -n 's/^#ifdef PROBE_//p' "$source" | while read -r name; do
	if "$@" "-DPROBE_$name" 2>/dev/null; then
		echo "#define PL_HAVE_$name"
	fi
done
