---
# What a competent user would write by hand, given the finished archives.
- name: Install Compute Library
  hosts: boards
  vars:
    root: /opt/edgeprov/current
    governor_file: /sys/class/devfreq/ff9a0000.gpu/governor
  tasks:
    - name: Make the folders
      ansible.builtin.file:
        path: "{{ root }}/{{ item }}"
        state: directory
        mode: "0755"
      loop: "{{ [archives, ['opencl']] | map('list') | flatten }}"

    - name: Unpack the library, the program, the model and the adapter
      ansible.builtin.unarchive:
        src: "{{ item.value }}"
        dest: "{{ root }}/{{ item.key }}"
        creates: "{{ root }}/{{ item.key }}/.sha256"
      loop: "{{ archives | dict2items }}"

    - name: Give OpenCL the name that the adapter opens
      ansible.builtin.file:
        src: /usr/lib/{{ ansible_facts.architecture }}-linux-gnu/libOpenCL.so.1
        dest: "{{ root }}/opencl/libedgeprov-driver.so"
        state: link

    - name: Set the environment of logins
      ansible.builtin.template:
        src: env.sh.j2
        dest: /etc/profile.d/acl.sh
        mode: "0644"

    - name: Set it for ssh commands too
      ansible.builtin.lineinfile:
        path: ~/.bashrc
        line: . /etc/profile.d/acl.sh
        insertbefore: BOF
        create: true
        mode: "0644"

    - name: Set the governor at boot
      ansible.builtin.template:
        src: governor.j2
        dest: /etc/init.d/S99governor
        mode: "0755"

    - name: Set it now
      ansible.builtin.shell: >-
        grep -qx performance {{ governor_file }} || { /etc/init.d/S99governor && echo set; }
      register: governor
      changed_when: governor.stdout == "set"
