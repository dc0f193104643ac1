# Usage, in bash or zsh: . again.sh LAUNCHER...
#
# Only a new program can be put under a filter, so the shell runs itself again through LAUNCHER, with the same arguments.
# The user's start-up files have run by now, and must not run twice. The new shell reads what they defined instead.

__unregret_state() {
  for __unregret_name in BASH_ENV ZDOTDIR; do
    \builtin printf 'unset %s\n' "$__unregret_name"
    \builtin typeset -p "$__unregret_name"
  done
  \builtin printf '%s\n' '. "$UNREGRET_WATCH/defined" 2>/dev/null' '[ -z "${ZSH_VERSION-}" ] || unsetopt rcs' :
}

# Exported variables reach the new shell by themselves, and may be secrets, so they are not written down.
__unregret_bash() {
  \builtin echo 'shopt -s extglob'
  \builtin compgen -v | while IFS= \builtin read -r __unregret_name; do
    case $__unregret_name in
      BASH* | __unregret* | _ | FUNCNAME | PIPESTATUS | *RANDOM | SECONDS | EPOCH* | LINENO | HISTCMD | DIRSTACK) ;;
      SHELLOPTS | PPID | UID | EUID | GROUPS) ;;
      *) [[ ${!__unregret_name@a} == *x* ]] || \builtin declare -p "$__unregret_name" ;;
    esac
  done
}

__unregret_zsh() {
  \builtin emulate -L zsh
  \builtin zmodload -L
  \builtin typeset -p fpath cdpath
  for __unregret_name in ${(k)parameters}; do
    case $__unregret_name:$parameters[$__unregret_name] in
      __unregret* | ZSH_* | *special* | *export* | *readonly* | *:undefined) ;;
      *) \builtin typeset -p -- $__unregret_name ;;
    esac
  done
}

__unregret_argv=()
while IFS= \builtin read -r -d '' __unregret_name; do __unregret_argv+=("$__unregret_name"); done </proc/$$/cmdline
{
  __unregret_state >|"$UNREGRET_WATCH/.zshenv" &&
    if [ -n "${ZSH_VERSION-}" ]; then
      __unregret_zsh
      \builtin unfunction -m '__unregret*'
      \builtin typeset -f
      \builtin alias -L
      \builtin alias -sL
      \builtin printf 'setopt %s\n' $(\builtin setopt)
      \builtin trap
    else
      (\builtin set +eu && __unregret_bash)
      \builtin unset -f __unregret_state __unregret_bash __unregret_zsh
      \builtin declare -f
      \builtin alias -p
      \builtin shopt -p
      \builtin set +o
      \builtin trap -p
    fi >|"$UNREGRET_WATCH/defined"
} 2>/dev/null &&
  if [ -n "${ZSH_VERSION-}" ]; then
    \builtin export ZDOTDIR="$UNREGRET_WATCH"
    \builtin exec "$@" "${${:-/proc/$$/exe}:A}" "${__unregret_argv[@]}"
  else
    \builtin export BASH_ENV="$UNREGRET_WATCH/.zshenv"
    \builtin exec "$@" "$BASH" "${__unregret_argv[0]}" --noprofile --norc "${__unregret_argv[@]:1}"
  fi
