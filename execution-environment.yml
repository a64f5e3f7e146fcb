---
# For AWX and other container workers: uv build --wheel && ansible-builder build --tag edgeprov
version: 3

images:
  base_image:
    name: docker.io/library/python:3.12-slim-bookworm  # edgeprov knows Debian's packages.

dependencies:
  ansible_core:
    package_pip: ansible-core
  ansible_runner:
    package_pip: ansible-runner
  python_interpreter:
    python_path: /usr/local/bin/python3

options:
  package_manager_path: /usr/bin/apt-get

additional_build_files:
  - src: dist/edgeprov-*.whl
    dest: wheels

additional_build_steps:
  append_final:
    # A job does not run as root, so it could not install these itself.
    - >-
      RUN apt-get update && apt-get install -y --no-install-recommends
      openssh-client adb g++ g++-aarch64-linux-gnu g++-arm-linux-gnueabihf bubblewrap mmdebstrap
      debian-archive-keyring cmake make ninja-build git patchelf python3 protobuf-compiler
      libprotobuf-dev xz-utils && rm -rf /var/lib/apt/lists/*
    - COPY _build/wheels /tmp/wheels
    - RUN $PYCMD -m pip install --no-cache-dir /tmp/wheels/*.whl && rm -r /tmp/wheels
