# shellcheck shell=bash
# Each command of a shell session runs in a new shell, bash or a POSIX one, which evaluates this
# before it and calls __bellhop_save after it. $2 is the directory for the session's state, and $3
# is "new" for the first command. `command` passes over a user's function of the same name.
__bellhop_dir=$2

# Another user could make a directory of this name, once the session's own is gone.
__bellhop_owns_dir() { [ -O "$__bellhop_dir" ] && [ ! -L "$__bellhop_dir" ]; }

# Only `declare -p` lists the variables that have a type and no value.
__bellhop_print_bash_variables() {
  command shopt -u nocasematch
  { command compgen -v && command declare -p; } |
    while IFS=' ' command read -r __bellhop_name _ __bellhop_rest; do
      case ${__bellhop_name:=_} in declare) __bellhop_name=${__bellhop_rest:-_} ;; esac
      case $__bellhop_name in
        BASH_ENV | __bellhop_cwd) command declare -p "$__bellhop_name" ;;
        BASH | BASH_* | BASHOPTS | BASHPID | DIRSTACK | EPOCHREALTIME | EPOCHSECONDS | EUID) ;;
        FUNCNAME | GROUPS | HISTCMD | LINENO | PIPESTATUS | PPID | RANDOM | SECONDS | SHELLOPTS) ;;
        SRANDOM | UID | _ | __bellhop_* | *[!A-Za-z0-9_]*) ;;
        *) command declare -p "$__bellhop_name" ;;
      esac
    done
}

__bellhop_print_state() {
  if [ -n "${BASH_VERSION-}" ]; then
    # Functions come first, since options and variables can change how they are parsed.
    command echo 'shopt -s extglob'
    command declare -f
    (__bellhop_print_bash_variables)
    command shopt -p
    command alias -p
  else
    set
    export -p
  fi
  command printf 'command umask ' && command umask
}

# It is no EXIT trap, since after an `exit` in a function that would save the function's locals.
__bellhop_save() {
  __bellhop_status=$?
  set +aeuxv
  [ -z "${BASH_VERSION-}" ] || trap - DEBUG ERR RETURN
  __bellhop_cwd=$(command pwd)
  { __bellhop_owns_dir || command -p mkdir -m 700 "$__bellhop_dir"; } 2>&9 &&
    __bellhop_print_state >|"$__bellhop_dir/next.$$" &&
    command -p mv -f "$__bellhop_dir/next.$$" "$__bellhop_dir/state" 2>&9 ||
    command echo "bellhop: the state of the shell session could not be saved in $__bellhop_dir" >&9
  return "$__bellhop_status"
}

# A command that was meant for one directory must not run in another.
__bellhop_refuse() {
  command printf 'bellhop: %s, so the command did not run. The session is now in /\n' "$1" >&2
  command cd / && __bellhop_save 9>&2 2>/dev/null
  exit 125
}

# So that a variable which an earlier command has unset does not come back.
__bellhop_clear_environment() {
  set -f
  for __bellhop_name in $(export -p); do
    command unset "${__bellhop_name%%=*}" 2>/dev/null
  done
  set +f
}

__bellhop_enter_directory() {
  set -- "${OLDPWD-}"
  command cd -- "${__bellhop_cwd:-${PWD:-?}}" 2>/dev/null || __bellhop_refuse "cannot enter $__bellhop_cwd"
  OLDPWD=$1
}

[ -z "${BASH_VERSION-}" ] || shopt -s expand_aliases
if [ "$3" = new ]; then
  command -p mkdir -m 700 "$__bellhop_dir" || exit 125
elif __bellhop_owns_dir && [ -f "$__bellhop_dir/state" ]; then
  __bellhop_clear_environment
  # shellcheck source=/dev/null
  . "$__bellhop_dir/state"
  __bellhop_enter_directory
else
  __bellhop_refuse "the session's variables are gone from $__bellhop_dir"
fi
set --
