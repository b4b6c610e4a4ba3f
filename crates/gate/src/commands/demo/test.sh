#!/bin/sh
expect() {
    [ "$1" = "$2" ] || { echo "FAIL: expected '$2', got '$1'"; exit 1; }
}
expect "$(sh greet.sh Ada)" "Hello, Ada!"
expect "$(sh greet.sh)" "Hello, world!"
echo "2 tests passed"
