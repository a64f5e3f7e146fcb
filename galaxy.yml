---
namespace: edgeprov
name: lab
version: 0.2.0
readme: README.md
authors:
  - The edgeprov authors
description: >-
  Provision Arm boards to run neural networks on their GPUs and NPUs, and prove it. It needs the
  Python package edgeprov, of the same version, in Ansible's own interpreter.
license:
  - GPL-3.0-or-later
tags:
  - linux
  - infrastructure
build_ignore:
  - ".*"
  - "*.json"
  - "*.lock"
  - "*.toml"
  - "*__pycache__"
  - ansible.cfg
  - ansible_collections
  - benchmarks
  - context
  - dist
  - edgeprov
  - examples
  - execution-environment.yml
  - inventory
  - results
  - site
  - tasks.py
  - tests
  - tools
