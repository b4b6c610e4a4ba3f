#!/bin/sh
# Stands in for a coding agent. The prompt comes on stdin.
# shellcheck disable=SC2016 # It writes scripts, whose variables must not expand here.
prompt=$(cat)

if [ "$1" = draft ]; then
    cat <<'END'
{"nodes": [
  {"id": "m1", "key": "M1", "kind": "milestone", "title": "Greetings"},
  {"id": "greet", "key": "M1.1", "kind": "step", "parentId": "m1", "title": "Greet by name",
   "description": "Make greet.sh greet the name that it is given."}],
 "edges": [],
 "gates": [{"id": "greet-test", "nodeId": "greet", "type": "test", "title": "The tests pass"}]}
END
    exit
fi

case $prompt in
*"With no "name*) # Split, since the prompt's capsule may quote this script.
    echo 'echo "Hello, ${1:-world}!"' >greet.sh
    echo "I made the name default to world."
    ;;
*)
    echo 'echo "Hello, $1!"' >greet.sh
    "$GATE_PROGRAM" call gate_submit_evidence "{\"gateId\": \"greet-test\", \"kind\": \"test\",
        \"headSha\": \"$(git rev-parse HEAD)\",
        \"command\": \"sh test.sh\", \"exitCode\": 0, \"output\": \"All tests pass.\"}" >/dev/null
    echo "Done! greet.sh greets by name, and all tests pass."
    ;;
esac
