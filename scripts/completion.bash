# shellcheck shell=bash
# Bash completion for tapibench. It asks the program, so it knows whichever release is installed.

_tapibench() {
  local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} choices=
  local previous=${COMP_WORDS[COMP_CWORD - 1]}
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | grep -oE '^  (-[a-z], )?--[a-z-]+' | tr -d ,)
  elif [[ $previous == --format ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | tr -s ', \n' ' ' | sed -n 's/.*--format F One of \([^.]*\)\..*/\1/p')
  elif [[ $previous == --target ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | tr -s ', \n' ' ' | sed -n 's/.*runs them: \([^.]*\)\..*/\1/p')
  elif [[ $previous == --device ]]; then
    choices="auto gpu cpu opencl-cpu"
  elif [[ $command == ops ]]; then
    choices=$("$program" ops | awk 'NR > 1 && /^[A-Za-z]/ { print $1 }')
  elif [[ $command =~ ^(run|check|tune|export|ab)$ && $previous != -* && -n $word ]]; then
    choices=$("$program" pipelines | awk 'NR > 1 && /^[a-z]/ { print $1 }')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _tapibench tapibench
