# shellcheck shell=bash
# Each command of a shell session runs in a new shell, bash or a POSIX one, which first evaluates
# this. $2 is the directory for the session's state, and $3 is "new" for the first command.
__bellhop_dir=$2

# Another user could make a directory of this name, once the session's own is gone.
__bellhop_owns_dir() { [ -O "$__bellhop_dir" ] && [ ! -L "$__bellhop_dir" ]; }

__bellhop_print_state() {
  if [ -n "${BASH_VERSION-}" ]; then
    shopt -p
    compgen -v | while IFS= read -r __bellhop_name; do
      case $__bellhop_name in
        BASH | BASH_* | BASHOPTS | BASHPID | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS) ;;
        HISTCMD | LINENO | PIPESTATUS | PPID | RANDOM | SECONDS | SHELLOPTS | SRANDOM | UID) ;;
        _ | __bellhop_*) ;;
        *) declare -p "$__bellhop_name" ;;
      esac
    done
    declare -f
    alias -p
  else
    set
    export -p
  fi
  command printf 'umask ' && umask
}

# Called after the command, and by a trap in case that exits. The command may replace the trap.
__bellhop_save() {
  __bellhop_status=$?
  set +aeuxv
  [ -z "${__bellhop_is_saved-}" ] || return "$__bellhop_status"
  { __bellhop_owns_dir || command -p mkdir -m 700 "$__bellhop_dir"; } 2>&9 &&
    __bellhop_print_state >|"$__bellhop_dir/next.$$" &&
    command -p mv -f "$__bellhop_dir/next.$$" "$__bellhop_dir/state" 2>&9 ||
    echo "bellhop: the state of the shell session could not be saved in $__bellhop_dir" >&9
  __bellhop_is_saved=yes
  return "$__bellhop_status"
}

# So that a variable which an earlier command has unset does not come back.
__bellhop_clear_environment() {
  set -f
  for __bellhop_name in $(export -p); do
    command unset "${__bellhop_name%%=*}" 2>/dev/null
  done
  set +f
}

# A command that was meant for one directory must not run in another.
__bellhop_enter_directory() {
  set -- "$PWD" "${OLDPWD-}"
  command cd -- "$1" 2>/dev/null && OLDPWD=$2 && return
  command printf 'bellhop: cannot enter %s, so the command did not run. The session is now in /\n' "$1" >&2
  command cd / && exit 125
}

if [ "$3" = new ]; then
  [ -z "${BASH_VERSION-}" ] || shopt -s expand_aliases
  command -p mkdir -m 700 "$__bellhop_dir" || exit 125
elif __bellhop_owns_dir && [ -f "$__bellhop_dir/state" ]; then
  __bellhop_clear_environment
  # shellcheck source=/dev/null
  . "$__bellhop_dir/state"
else
  echo "bellhop: the shell session has ended, since $__bellhop_dir is gone" >&2
  exit 125
fi
trap '{ __bellhop_save; } 9>&2 2>/dev/null' EXIT
__bellhop_enter_directory
set --
