#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Boots versal with a node that names 72 channels, on 36 simulated loopbacks.
set -eu

. selftests/tap.sh
tree=$(mktemp)
trap 'rm -f "$tree"' EXIT

each() {
	for pair in $(seq 36); do
		echo "$1" | sed "s/N/$pair/g"
	done | paste -sd "$2"
}

cat >"$tree" <<-END
	/ {
		$(each 'loopN: loopback-N { compatible = "memdma,sim-loopback"; #dma-cells = <1>; };' ' ')
		many {
			compatible = "linux,memdma";
			dmas = $(each '<&loopN 0>, <&loopN 1>' ,);
			dma-names = $(each '"pair-N-tx", "pair-N-rx"' ,);
		};
	};
END

binds_all() {
	# shellcheck disable=SC2016 # The guest expands it.
	[ "$(BOARD=versal DTS=$tree selftests/vm/run '
		insmod "$MODULES/memdma_sim.ko"
		for _ in $(seq 60); do [ -e /dev/memdma/pair-36-rx ] || sleep 1; done
		printf last | memdmactl send pair-36-tx &&
			memdmactl recv pair-36-rx --bytes 4 && echo /dev/memdma/pair-* | wc -w'
	)" = last72 ]
}

expect "a device tree binds 72 channels, and the last pair works" binds_all
finish
