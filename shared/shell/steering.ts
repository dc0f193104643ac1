/** Variables that can change which code a program's name runs. */
export const HIJACKING = /^(?:PATH|path|(?:DY)?LD_\w+|BASH_ENV|BASH_FUNC_.*|ZDOTDIR|GCONV_PATH)$/;
/** Variables that can make a read-only program write, or run another program. */
export const STEERING =
  /^(?:HOME|XDG_\w+|GIT_\w+|\w*(?:PAGER|EDITOR|BROWSER|ASKPASS|_OPTIONS|OPTS?|_CONFIG\w*|RC)|VISUAL|LESS\w*|GZIP|UNZIP|TAPE|CURL_HOME|SSLKEYLOGFILE|PERL5\w+|PYTHON(?:PATH|HOME|STARTUP)|npm_config_\w+)$/;
export const HARMLESS =
  /^GIT_(?:DIR|WORK_TREE|OPTIONAL_LOCKS|TERMINAL_PROMPT|(?:SEQUENCE_)?EDITOR|MERGE_AUTOEDIT|AUTHOR_\w+|COMMITTER_\w+)$|^(?:SRC|RC|OPTS?)$/;

/** Whether a variable can make a program run another. A capture precedes approval, so it takes none from the call. */
export function mayRunProgram(variable: string): boolean {
  return HIJACKING.test(variable) || (STEERING.test(variable) && !HARMLESS.test(variable));
}
