# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Everything that makes and runs guests. The caller sets $top to the checkout.

: "${top:?}"
. "$top/scripts/lib/cache.sh"
. "$top/scripts/lib/apt.sh"
. "$top/scripts/lib/source.sh"
. "$top/scripts/lib/roots.sh"
. "$top/scripts/lib/kernels.sh"
. "$top/scripts/lib/system.sh"
. "$top/scripts/lib/build.sh"
. "$top/scripts/lib/release.sh"
. "$top/scripts/lib/machine.sh"
