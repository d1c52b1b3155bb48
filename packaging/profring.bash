# SPDX-License-Identifier: GPL-2.0
# Bash completion for the profring tools. Flags and their values come from each tool's own table,
# through --list-flags, and events from profring-read --list.

# _profring_list WORD...: completes the last item of a comma-separated list.
_profring_list() {
	local before=

	[[ $cur != *,* ]] || before=${cur%,*},
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$*" -- "${cur##*,}")
	__ltrim_colon_completions "$cur"
}

# _profring_value TOOL VALUE WORDS: completes a flag's value, by what the table says of it.
_profring_value() {
	case $2 in
	FILE) _filedir ;;
	DIR) _filedir -d ;;
	PIDS | TIDS) _pids ;;
	EVENTS) _profring_list "$("${1%-*}-read" --list 2>/dev/null | awk '{ print $1 }')" ;;
	*) _profring_list "$3" ;;
	esac
}

_profring() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split i name letter value choices state flags=() mode=()

	_init_completion -s -n : || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			_command_offset $((i + 1))
			return
		fi
		# With -i, some of profring-read's letters have another meaning.
		[[ $1 != *-read || ${COMP_WORDS[i]} != @(-i|--input) ]] || mode=(-i -)
	done
	while IFS='|' read -r name letter value choices state; do
		[[ $state != shown || -z $name ]] || flags+=("--$name")
		[[ $value && ($prev = "--${name:-.}" || $prev = "-${letter:-.}") ]] || continue
		if [[ $value != \[* || $split = true || $cur != -* ]]; then
			_profring_value "$1" "$value" "$choices"
			return
		fi
	done < <("$1" "${mode[@]}" --list-flags)
	[ "$split" = true ] ||
		mapfile -t COMPREPLY < <(compgen -W "${flags[*]}" -- "$cur" | sort -u)
}

complete -F _profring profring-read profring-record profring-report
