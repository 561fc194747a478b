/**
 * Each asks the program itself, so it stays right after an upgrade. An answer is `WORD<tab>DESCRIPTION` lines, or the
 * one line `:files`. After `--flag=` the words are the values alone.
 */
export const FILES = ':files'

const bash = `_cellplane() {
  local line words=() before=\${COMP_LINE:0:COMP_POINT}
  # Not COMP_WORDS, which is split at each = and :
  read -ra words <<<"$before"
  [[ $before == *[[:space:]] ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r line; do
    if [[ $line == ${FILES} ]]; then compopt -o default 2>/dev/null; else COMPREPLY+=("\${line%%$'\\t'*}"); fi
  done < <("\${words[0]/#\\~/$HOME}" __complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -F _cellplane cellplane`

const zsh = `#compdef cellplane
_cellplane() {
  local -a found
  found=(\${(f)"$(\${(Q)words[1]/#\\~/$HOME} __complete -- "\${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  compset -P '--[^=]#='
  if [[ $found == ${FILES} ]]; then
    _files
  else
    found=("\${(@)found/$'\\t'/:}")
    (( $#found )) && _describe cellplane found
  fi
}
if [[ $funcstack[1] == _cellplane ]]; then _cellplane; else compdef _cellplane cellplane; fi`

const fish = `function __cellplane_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$typed")
    set -l found ($words[1] __complete -- $words[2..-1] "$typed" 2>/dev/null)
    if test "$found" = ${FILES}
        set found (__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$typed"))
    end
    for line in $found
        echo -- "$flag$line"
    end
end
complete -c cellplane -f -a '(__cellplane_complete)'`

export const SCRIPTS = { bash, zsh, fish }
