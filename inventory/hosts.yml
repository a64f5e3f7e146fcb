---
# yaml-language-server: $schema=../edgeprov.schema.json
boards:
  hosts:
    # A simulated board in a sandbox. `--board rk3399` means this one until a real one is listed.
    virtual-rk3399:
      edgeprov_board: rk3399
      edgeprov_virtual: true
      edgeprov_engines: [acl]
      # Only so that ad-hoc commands and your own plays reach it too.
      ansible_ssh_extra_args: "{{ lookup('edgeprov.lab.virtual_ssh_args') }}"

    # bench-01:
    #   ansible_host: bench-01.lab.example
    #   ansible_user: rock
    #   edgeprov_board: rk3399
    #   edgeprov_env: {MY_SETTING: "on"}
