#!/bin/sh
# A stand-in for Compute Library's smoke program and the witness. It computes nothing: it prints
# the scores that the stand-in model holds. With STANDIN_FAULT set, it fails.
# If its arguments have the text of STANDIN_FREEZE, it stops the kernel of the QEMU guest.

[ -z "${STANDIN_FAULT-}" ] || exit 3
if [ -n "${STANDIN_FREEZE-}" ] && [ -d /sys/bus/platform/drivers/standin_gpu ]; then
    case $* in *"$STANDIN_FREEZE"*) echo c | sudo tee /proc/sysrq-trigger ;; esac
fi
printf '3\t2\t1.0\tStand-in\nkernel\t3\n' >"$EDGEPROV_WITNESS"
printf 'smoke: %s\n' 'layers_on_cpu 0' 'layers_on_gpu 1' 'first_run_ms 9' 'steady_ms 1 1' \
    'inferences 3' 'unchanged 0' 'output float32 4 0 0' "data $(cat "$1/weights.bin")"
