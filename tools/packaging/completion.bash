# shellcheck shell=bash
# Completion for bellhop and bellhop-agent. It reads their help, and so is never out of date. It
# talks to no agent.

# Given a program's help, prints each flag, with a = after one that takes a value.
_bellhop_flags() {
  sed -nE 's/^  (-[^ ]+) \[ (--[^ ]+) \]( [A-Z])?.*/\1\3\n\2\3/p; t; s/^  (--[^ ]+)( [A-Z])?.*/\1\2/p' |
    sed 's/ .*/=/'
}

# Given a help, prints the commands that it lists.
_bellhop_commands() { sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'; }

_bellhop_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2"); }

# Usage: _bellhop_takes_value WORD FLAGS. Of short flags that are joined, the last one counts.
_bellhop_takes_value() {
  local flag=$1
  [[ $flag != -[!-]?* ]] || flag=-${flag: -1}
  grep -qxFe "$flag=" <<<"$2"
}

_bellhop() {
  local program=${1/#\~\//$HOME/} word=$2 previous=$3 help flags command=() index
  help=$("$program" --help 2>/dev/null) || return
  flags=$(_bellhop_flags <<<"$help")
  local commands
  commands=$(_bellhop_commands <<<"$help")

  # Bash cuts words at :, = and @, so a value is told by what stands before it.
  local operands=0
  for ((index = 1; index < COMP_CWORD; ++index)); do
    local this=${COMP_WORDS[index]} before=${COMP_WORDS[index - 1]}
    if [[ $this == [-:=@]* || $before == [:=@] ]] || _bellhop_takes_value "$before" "$flags"; then continue; fi
    if [[ ! $commands ]]; then
      ((++operands))
    elif [[ $this != help ]]; then
      command+=("$this")
      help=$("$program" "${command[@]}" --help 2>/dev/null)
      flags=$(_bellhop_flags <<<"$help")
      commands=$(_bellhop_commands <<<"$help")
    fi
  done

  # With no reply, bash offers this machine's files.
  COMPREPLY=()
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  case $previous in
    --fail-on) _bellhop_offer 'high medium low' "$word" ;;
    --stage) _bellhop_offer 'files accounts secrets ssh clone network kernel mounts' "$word" ;;
    --enable | --disable) _bellhop_offer 'exec fs scan forward stats compat machine update' "$word" ;;
    --vmm) _bellhop_offer 'firecracker emulated' "$word" ;;
    --log-level) _bellhop_offer 'debug info warning error' "$word" ;;
    --on-exit) _bellhop_offer 'stay shutdown' "$word" ;;
    --peer-auth) _bellhop_offer 'same-uid-or-listen-gid same-uid none' "$word" ;;
    [:@]) ;;
    *)
      if _bellhop_takes_value "$previous" "$flags" || [[ ${command[0]:-} == exec && $operands -gt 0 ]]; then
        return
      elif [[ $word == -* ]]; then
        _bellhop_offer "$(grep '^--' <<<"${flags//=/}")" "$word"
      elif [[ $commands && ${COMP_WORDS[COMP_CWORD]} != [:=@] ]]; then
        _bellhop_offer "$commands" "$word"
      fi
      ;;
  esac
}

complete -o default -F _bellhop bellhop bellhop-agent
