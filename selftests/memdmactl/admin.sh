#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Binding, failures and their remedies, on a simulated controller of our own.
. selftests/memdmactl/common.sh

sim=/sys/kernel/config/memdma-sim/memdmactl-$$
mkdir "$sim"
echo 1 >"$sim/channels"
echo 1 >"$sim/live"
free=$(cat "$sim/dev_name")-0
chmod 777 .
printf abcdefgh >in

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups ./memdmactl "$@"
}

copy() {
	memdmactl copy --engine kernel --channel mine --from 'memref<8xi8>' in "$@"
}

expect "a free channel is listed" prints "^$free +dma[0-9]+chan0 .* no +free" memdmactl list
expect "using it says how to bind it" fails 1 "not bound: run 'sudo memdmactl bind $free'" \
	memdmactl test "$free"
expect "an unknown channel" fails 1 "no channel is called 'none'" memdmactl bind none
expect "binding needs root" fails 1 'no permission.*sudo' as_nobody bind "$free"
expect "a bad setting" fails 1 'align=3: expected a power of 2' memdmactl bind "$free" align=3
expect "a taken name" fails 1 'name is taken' memdmactl bind "$free" name=sim-tx
expect "a wrong direction" fails 1 'cannot move data that way' \
	memdmactl bind "$free" direction=send
expect "bind prints the node" prints '^/dev/memdma/mine$' \
	memdmactl bind "$free" name=mine align=8 granule=32 max_length=4096 stop=terminate
expect "and passed the settings on" prints '"alignment": 8, "granule": 32, "max_length": 4096' \
	memdmactl list --json mine
expect "binding twice" fails 1 'already bound, as /dev/memdma/mine' memdmactl bind "$free"
expect "a node needs permission" fails 1 'ermission.*group' as_nobody test mine
expect "bench finds thresholds" prints '^MEMDMA_THRESHOLDS=transfer=[0-9]+,.*,share=[0-9]+$' \
	memdmactl bench --thresholds mine

# explained_with VARIABLE=VALUE
explained_with() {
	env "$1" memdmactl verify --explain --channel mine copy \
		'memref<8192xi8>' 'memref<8192xi8>' 'memref<i32>'
}
# Thresholds that were measured depend on the machine's load, and so does the route.
expect "which the library takes" prints 'auto would choose' explained_with "$(cat out)"
expect "a copy below a threshold stays on the CPU" prints 'too small to repay a system call' \
	explained_with MEMDMA_THRESHOLDS=transfer=8193
expect "and one that reaches it does not" prints 'auto would choose kernel' \
	explained_with MEMDMA_THRESHOLDS=transfer=8192,plain=8192
expect "bench runs on the channel" prints '^given +mine +64 ' \
	memdmactl bench --engine kernel --from 'memref<64xi8>' mine

reports_an_error() {
	printf precious >old
	echo 1 >"$sim/fail_results"
	fails 1 'error' copy old && same "$(cat old)" precious
}
expect "a controller's error leaves OUT untouched" reports_an_error
expect "stats counts it" prints '"errors": 1,' memdmactl stats --json mine

test_fails() {
	echo 1 >"$sim/fail_results"
	fails 1 'mine: plain-copy: .*reported an error[^.]*$' memdmactl test mine &&
		has out 'plain-copy .* failed$' && has out 'depth .* skipped$' &&
		has out 'long-runs .* ok$'
}
expect "test respects the limits, and fails with its channel" test_fails

is_queued() {
	[ "$(counter mine queued)" = 1 ]
}

shows_the_holder() {
	echo 1 >"$sim/paused"
	program='./a "name"'
	cp memdmactl "$program"
	"$program" copy --engine kernel --channel mine --from 'memref<8xi8>' in new 2>held &
	eventually is_queued && prints "^mine +$! +a \"name\" +2 +[0-9]+ +1$" memdmactl stats &&
		prints '"command": "a \\"name\\""' memdmactl stats --json
}

resets() {
	ends 0 memdmactl reset mine && ! wait $! && has held 'was reset'
}

echo 60000 >/sys/class/memdma/mine/timeout_ms
expect "stats shows who holds what" shows_the_holder
expect "resetting needs root" fails 1 'no permission.*sudo' as_nobody reset mine
expect "reset ends a stuck transfer" resets

watches() {
	memdmactl stats --json --interval 0.05 mine | head -n 2 >out
	has out '"bytes_per_second": 0'
}
expect "stats --watch goes on, with rates" watches

dies() {
	echo 50 >/sys/class/memdma/mine/timeout_ms
	echo 1000 >"$sim/fail_terminates"
	fails 1 dead copy new && prints '^state +dead' memdmactl list mine
}
expect "a channel that will not stop dies" dies

skips_the_dead() {
	fails 1 'state: it is dead.*memdmactl reset mine' memdmactl test mine && ! grep ' ok$' out
}
expect "test passes nothing on it" skips_the_dead
expect "it cannot be unbound" fails 1 'memdmactl reset mine' memdmactl unbind mine
expect "nor reset while it is stuck" fails 1 'would not stop' memdmactl reset mine
echo 0 >"$sim/fail_terminates"
expect "but later it can" ends 0 memdmactl reset mine
echo 0 >"$sim/paused"
echo 60000 >/sys/class/memdma/mine/timeout_ms
expect "and works again" prints '^abcdefgh$' copy -

expect "unbind" ends 0 memdmactl unbind mine
expect "unbinding twice" fails 1 'is not bound' memdmactl unbind "$free"
echo 0 >"$sim/live"
rmdir "$sim"

if rmmod memdma; then
	expect "bind says to load the module" fails 1 'modprobe memdma' memdmactl bind dma0chan0
	expect "and so does engine kernel" fails 1 'modprobe memdma' \
		memdmactl copy --engine kernel --from 'memref<8xi8>' in new
	expect "list needs no module" prints '^memdma-sim.0-0 .* free' memdmactl list
	insmod "$MODULES/memdma.ko"
	expect "with none bound, it says to bind one" fails 1 'memdmactl bind' \
		memdmactl test --engine kernel
	rmmod memdma memdma_sim
	expect "the modules load again" load-memdma
else
	expect "the module unloads" false
fi
finish
