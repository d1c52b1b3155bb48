# SPDX-License-Identifier: GPL-2.0
# Bash completion for the profring tools. Flags come from --help, and events from --list.

# _profring_list WORD...: completes the last item of a comma-separated list.
_profring_list() {
	local before=

	[[ $cur != *,* ]] || before=${cur%,*},
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$*" -- "${cur##*,}")
	__ltrim_colon_completions "$cur"
}

_profring_flags() {
	"$1" --help | sed -E 's/--\[no-\]([a-z-]+)/--\1 --no-\1/' | grep -oE -- '--[a-z][a-z-]+' | sort -u
}

# Completes the value of the flag in $prev, and fails if that flag has none that we know.
_profring_value() {
	case ${1##*-}:$prev in
	*:-i | *:--input | *:-o | *:--output | *:--kallsyms | *:--diff) _filedir ;;
	*:--symfs) _filedir -d ;;
	read:--format) _profring_list text json script trace ;;
	report:--format) _profring_list text json csv folded html pprof trace ;;
	report:-s | report:--sort)
		_profring_list comm pid tid dso sym cpu parent srcline host {dso,sym}_{from,to} \
			mispredict mem tlb snoop locked local_weight
		;;
	report:--stdio-color) _profring_list always never auto ;;
	report:*) return 1 ;;
	*:--backend) _profring_list auto module perf ;;
	*:--call-graph) _profring_list fp dwarf ;;
	*:-p | *:--pid | *:-t | *:--tid) _pids ;;
	*:-e | *:--event)
		_profring_list "$("${1%-*}-read" --list 2>/dev/null | awk '{ print $1 }')"
		;;
	*) return 1 ;;
	esac
}

_profring() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split i

	_init_completion -s -n : || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if ! _profring_value "$1" && [ "$split" = false ]; then
		mapfile -t COMPREPLY < <(compgen -W "$(_profring_flags "$1")" -- "$cur")
	fi
}

complete -F _profring profring-read profring-record profring-report
