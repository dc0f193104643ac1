case ${BASH_ENV-} in */unregret-startup/.zshenv) BASH_ENV=${UNREGRET_OWN_BASH_ENV-} && [ -n "$BASH_ENV" ] || unset BASH_ENV ;; esac
case ${ZDOTDIR-} in */unregret-startup) ZDOTDIR=${UNREGRET_OWN_ZDOTDIR-} && [ -n "$ZDOTDIR" ] || unset ZDOTDIR ;; esac
unset UNREGRET_OWN_BASH_ENV UNREGRET_OWN_ZDOTDIR

if [ -n "${ZSH_VERSION-}" ]; then
  __unregret_file=${ZDOTDIR:-${HOME-}}/.zshenv
else
  # Bash expands this variable, and does not look for the file on the PATH.
  __unregret_file=${BASH_ENV-}
  case $__unregret_file in *[\$\`]*) eval "__unregret_file=\"$__unregret_file\"" ;; esac
  case $__unregret_file in
    '~/'*) __unregret_file=~/${__unregret_file:2} ;;
    [!/]*) __unregret_file=./$__unregret_file ;;
  esac
fi
[ ! -r "$__unregret_file" ] || . "$__unregret_file"

__unregret_file=$__unregret_watches/enter.sh
[ -r "$__unregret_file" ] && case ${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-} in
  # A script that may start the agent, or the shell that Codex puts around a call's own. Both hand our variables on.
  '' | __CODEX_SNAPSHOT_*)
    export UNREGRET_OWN_BASH_ENV="${BASH_ENV-}" BASH_ENV="$__unregret_startup/.zshenv"
    # A login or interactive zsh has yet to read the user's other start-up files.
    case $- in *[il]*) ;; *) export UNREGRET_OWN_ZDOTDIR="${ZDOTDIR-}" ZDOTDIR="$__unregret_startup" ;; esac
    ;;

  *)
    if [ -n "${ZSH_VERSION-}" ] && [[ -o login ]]; then
      # The rest of the user's start-up files come first.
      trap "[[ \$ZSH_EVAL_CONTEXT != cmdarg* ]] || { trap - DEBUG; . ${(q)__unregret_file}; }" DEBUG
    else
      # Hermes ends a call with `export -p`, and starts the next by reading that. The watch must not outlive its call.
      case ${BASH_EXECUTION_STRING-} in *__hermes_ec=*)
        export() {
          [ "$*" = -p ] || { builtin export "$@"; return; }
          (
            [ ! -r "${UNREGRET_WATCH-}/probes.sh" ] || . "$UNREGRET_WATCH/probes.sh" remove
            unset UNREGRET_WATCH UNREGRET_WATCH_KERNEL
            builtin export -p
          )
          echo '[ ! -r "${UNREGRET_WATCH-}/probes.sh" ] || . "$UNREGRET_WATCH/probes.sh" add'
        } ;;
      esac
      . "$__unregret_file"
    fi
    ;;
esac
unset __unregret_file __unregret_startup __unregret_watches
