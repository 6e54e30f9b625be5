# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion. Verbs, options and their choices are read from --help, so none can be missing.

# Prints "OPTION [ARGUMENT]" for each spelling of each option of a verb.
_perfledger_options() {
	"$1" "$2" --help 2>/dev/null | sed -nE '/^  (-.,|   ) --/ {
		s/^ +//; s/  .*//; s/^(-.), (--[^ ]+)(.*)/\1\3\n\2\3/; p }'
}

# Prints what an argument with this placeholder can be.
_perfledger_values() {
	local program=$1 argument=$2 word=$3

	case $argument in
	EVENT*) "$program" list hardware cache software pmu --format csv ;;
	METRIC*) "$program" list metric --format csv ;;
	esac 2>/dev/null | sed -nE '2,$ s/^"([^"]*)".*/\1/p'

	[[ $argument != CGROUP* ]] || (cd /sys/fs/cgroup && compgen -d -P "${word%%[!/]*}" -- "${word#/}")
	# Choices are in lower case, and placeholders in capitals.
	grep -x '[a-z][a-z0-9-]*' <<<"${argument//|/$'\n'}"
}

# Adds the lines of its input that start with $1, each with $2 in front.
_perfledger_offer() {
	local word

	while IFS= read -r word; do
		[[ $word != "$1"* ]] || COMPREPLY+=("${2-}$word")
	done
}

# With nothing offered, bash completes file names.
_perfledger() {
	local program=${1/#\~/$HOME} word=$2 previous=$3 verb=${COMP_WORDS[1]} options argument i

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $verb == help ]]; then
		compopt +o default 2>/dev/null
		_perfledger_offer "$word" < <("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'
			[[ ! $word ]] || printf '%s\n' help version --help --version)
		return
	fi

	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done

	# Bash makes three words of --option=value.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	case $previous in
	-M | --metrics) argument=METRIC ;;
	-G | --cgroup) argument=CGROUP ;;
	*)
		options=$(_perfledger_options "$program" "$verb")
		argument=$(awk -v option="$previous" '$1 == option { print $2 }' <<<"$options")
		;;
	esac

	case $argument in
	'')
		[[ $word != -* ]] ||
			_perfledger_offer "$word" < <(grep -o '^--[^ ]*' <<<"$options")
		;;
	*FILE* | *DIR* | PATH) ;;
	*)
		compopt +o default 2>/dev/null
		# Of a list, the last item.
		_perfledger_offer "${word##*,}" "${word%"${word##*,}"}" \
			< <(_perfledger_values "$program" "$argument" "${word##*,}")
		;;
	esac
	return 0
}

complete -o default -F _perfledger perfledger
