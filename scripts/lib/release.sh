# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The first release's collector, built from git's history, to be tested with today's module.

: "${top:?}"
release_commit=3208488433595377b2b160ef572f9e6878aefbd8

checkout_git() {
	git -c safe.directory="$top" -C "$top" "$@"
}

# make_released_collector DIR COMMIT TOOLS
make_released_collector() {
	local dir=$1

	mkdir "$dir/source"
	checkout_git archive "$2" user include | tar -x -C "$dir/source"
	# Without optimization it compiles in less than half the time.
	sandbox "$3" --bind "$dir/source" /mnt make -s -j"$(nproc)" -C /mnt/user CFLAGS=-O0
	mv "$dir/source/build/perfledger" "$dir/"
	rm -r "$dir/source"
}

# Copies it to build/release, where a guest can see it. Otherwise leaves the reason there.
provide_released_collector() {
	local dir=$top/build/release tools entry

	mkdir -p "$dir"
	if ! checkout_git cat-file -e "$release_commit^{commit}" 2>/dev/null; then
		echo "this checkout has no git history back to commit ${release_commit:0:7}" >"$dir/missing"
		return
	fi
	tools=$(root amd64)
	entry=$(cached release make_released_collector $release_commit "$tools")
	cmp -s "$entry/perfledger" "$dir/perfledger" || cp "$entry/perfledger" "$dir/"
}
