#!/bin/sh
# The main job, in a new home folder that holds the demo's agent and test.
set -eu
export GATE_REVIEWER_TOKEN=a-reviewer-token-for-this-job

git config --global user.name Ada
git config --global user.email ada@example.com
git init --quiet --initial-branch=main greeter
cd greeter
cat ../agent.sh >agent.sh
cat ../test.sh >test.sh
echo 'echo "Hello, world!"' >greet.sh
git add .
git commit --quiet --message "Greet the world"

gate init --check "sh test.sh" --draft-command "sh agent.sh draft" -- sh agent.sh
gate policy set desktopNotifications false
gate plan "Greet people by name"
gate accept
gate run
if gate approve M1.1; then exit 1; fi
gate reject M1.1 -m "With no name, greet the world."
gate logs M1.1 --follow
gate approve M1.1
git merge --quiet "$(git for-each-ref --format='%(refname)' --no-merged HEAD refs/heads)"
sh test.sh
gate why greet.sh:1 | grep -i approved
gate verify

# The pages and their assets are inside the program.
mkfifo ../address
gate serve --port 0 --json >../address 2>../server.log &
trap 'kill $! && wait' EXIT
url=$(head -n 1 ../address | sed 's/.*"\(http[^"]*\)".*/\1/')
page() { curl --silent --fail --noproxy '*' --header "Authorization: Bearer $GATE_REVIEWER_TOKEN" "$url$1"; }
page /projects/1/timeline >../page.html
grep -q "Greet by name" ../page.html
page "$(grep -o '/assets/[^"]*\.js[^"]*' ../page.html | head -n 1)" >/dev/null
