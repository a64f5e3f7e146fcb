# shellcheck shell=sh
# limits WITNESS LIBRARY: ask the OpenCL device for its limits. WITNESS is that build's folder.

"$1/limits" "$2" </dev/null || true
