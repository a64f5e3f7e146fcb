"""Runs run_onnx2tf.py in each folder that standard input names, and answers with its exit status.

It runs in the converter's environment. Importing onnx2tf, and the program onnxsim that it starts,
takes much longer than a small conversion. So this imports both once, and forks.
"""

import os
import runpy
import subprocess
import sys
import traceback

import onnx2tf.onnx2tf
import onnx2tf.tflite_builder.reporting  # noqa: F401
import onnxsim

check_output = subprocess.check_output


def forked(function, *arguments):
    if child := os.fork():
        return os.waitpid(child, 0)[1]
    try:
        function(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def check_output_of_fork(argv, **options):
    if argv[0] != "onnxsim":
        return check_output(argv, **options)
    sys.argv = argv
    if status := forked(onnxsim.main):
        raise subprocess.CalledProcessError(status, argv)
    return b""


def convert(folder):
    os.chdir(folder)
    sys.path.insert(0, folder)
    log = os.open("log", os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    runpy.run_path("run_onnx2tf.py", run_name="__main__")


subprocess.check_output = check_output_of_fork
for line in sys.stdin:
    print(forked(convert, line.strip()), flush=True)
