# SPDX-License-Identifier: MIT
# shellcheck shell=sh
#
# For shell scripts that are suites.

tap_count=0 tap_result=0

# expect DESCRIPTION COMMAND...: one test.
expect() {
	tap_count=$((tap_count + 1)) tap_name=$1
	shift
	if "$@"; then
		echo "ok $tap_count $tap_name"
	else
		echo "not ok $tap_count $tap_name"
		tap_result=1
	fi
}

# skip DESCRIPTION WHY: in place of a test that cannot run here.
skip() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count $1 # SKIP $2"
}

finish() {
	echo "1..$tap_count"
	[ "$tap_count" -gt 0 ] && return $tap_result
}
