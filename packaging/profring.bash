# SPDX-License-Identifier: GPL-2.0
# Bash completion for the profring tools. Flags come from --help, and events from --list.

# _profring_list WORD...: completes the last item of a comma-separated list.
_profring_list() {
	local before=

	[[ $cur != *,* ]] || before=${cur%,*},
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$*" -- "${cur##*,}")
	__ltrim_colon_completions "$cur"
}

# Completes the value of the flag in $prev, and fails if that flag has none that we know.
_profring_value() {
	local tool=${1##*/profring-}

	case ${tool#profring-}:$prev in
	*:-i | *:--input | *:-o | *:--output | *:--kallsyms | *:--diff) _filedir ;;
	*:--symfs) _filedir -d ;;
	read:--format) _profring_list READ_FORMATS ;;
	report:--format) _profring_list REPORT_FORMATS ;;
	report:-s | report:--sort) _profring_list SORT_KEYS ;;
	report:*) return 1 ;;
	*:--backend) _profring_list auto module perf ;;
	*:--call-graph) _profring_list CALL_GRAPHS ;;
	*:-p | *:--pid | *:-t | *:--tid) _pids ;;
	*:-e | *:--event)
		_profring_list "$("${1%-*}-read" --list 2>/dev/null | awk '{ print $1 }')"
		;;
	*) return 1 ;;
	esac
}

_profring() {
	local cur prev words cword split i

	_init_completion -s -n : || return
	for ((i = 1; i < cword; i++)); do
		[ "${words[i]}" = -- ] || continue
		# Bash splits words at colons, so find the same place in its own list.
		for ((i = 1; i < COMP_CWORD; i++)); do
			[ "${COMP_WORDS[i]}" != -- ] || break
		done
		_command_offset $((i + 1))
		return
	done
	_profring_value "$1" || [ "$split" = true ] ||
		mapfile -t COMPREPLY < <(compgen -W "$("$1" --help | grep -oE -- '--[a-z][a-z-]+' |
			sort -u)" -- "$cur")
}

complete -F _profring profring-read profring-record profring-report
