---
# The wheels that `edgeprov_tflite_python` installs, by the board's Python and architecture.
# NumPy 1 is used where it exists, because a release's other packages are compiled against it.
"3.9":
  arm64:
    ai-edge-litert:
      folder: 30/8b/531b230a5377b2253eff8235f10e72489bc207f7e5ed6e531670495e4fd4
      name: ai_edge_litert-2.1.0-cp39-cp39-manylinux_2_27_aarch64.whl
      sha256: a9ede3c293151a74adfa12bac8b8ce87ec01dc586ec3cea122ac714650c841bf
    numpy:
      folder: 6d/64/c3bcdf822269421d85fe0d64ba972003f9bb4aa9a419da64b86856c9961f
      name: numpy-1.26.4-cp39-cp39-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
      sha256: d5241e0a80d808d70546c697135da2c613f30e28251ff8307eb72ba696945764
  x86_64:
    ai-edge-litert:
      folder: 85/b7/efd39c318ae7f73bd3de247a93501f1d748e60979ecd97c794e7a4a1d671
      name: ai_edge_litert-2.1.0-cp39-cp39-manylinux_2_27_x86_64.whl
      sha256: 422700fce3acf072bc0d58d7863ec16631f08b1daddefc87c008de6e4cda3167
    numpy:
      folder: 54/30/c2a907b9443cf42b90c17ad10c1e8fa801975f01cb9764f3f8eb8aea638b
      name: numpy-1.26.4-cp39-cp39-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
      sha256: f870204a840a60da0b12273ef34f7051e98c3b5961b61b0c2c1be6dfd64fbcd3
"3.10":
  arm64:
    ai-edge-litert:
      folder: a5/7a/6ea77fe405d76dcd1a95fceccd1018293603f551bf3645a382ef1fd470eb
      name: ai_edge_litert-2.1.0-cp310-cp310-manylinux_2_27_aarch64.whl
      sha256: 780673591385c4646aa82b38daa2eed88bc26346e1aafbe9d0db7f0493d6ab54
    numpy:
      folder: fc/a5/4beee6488160798683eed5bdb7eead455892c3b4e1f78d79d8d3f3b084ac
      name: numpy-1.26.4-cp310-cp310-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
      sha256: d209d8969599b27ad20994c8e41936ee0964e6da07478d6c35016bc386b66ad4
  x86_64:
    ai-edge-litert:
      folder: 20/4a/5f7848c8d21df432f44ebd36097406f66d98762295a4f11239f1d913f347
      name: ai_edge_litert-2.1.0-cp310-cp310-manylinux_2_27_x86_64.whl
      sha256: d054a2b3a65e2c2b4571a84ed33ba5da88e9d17872fd8753c1773ffb78351cb1
    numpy:
      folder: 4b/d7/ecf66c1cd12dc28b4040b15ab4d17b773b87fa9d29ca16125de01adb36cd
      name: numpy-1.26.4-cp310-cp310-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
      sha256: ffa75af20b44f8dba823498024771d5ac50620e6915abac414251bd971b4529f
"3.11":
  arm64:
    ai-edge-litert:
      folder: 82/e7/73fff29c7a95a4f35953a027bdb174dd9ac08adbe8c2c322dee26d8f1d3f
      name: ai_edge_litert-2.1.0-cp311-cp311-manylinux_2_27_aarch64.whl
      sha256: 92b24d2507fccf5680c26e712c156266dcf64a892df3921dd42f4a7d26527462
    numpy:
      folder: 79/ae/7e5b85136806f9dadf4878bf73cf223fe5c2636818ba3ab1c585d0403164
      name: numpy-1.26.4-cp311-cp311-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
      sha256: 7ab55401287bfec946ced39700c053796e7cc0e3acbef09993a9ad2adba6ca6e
  x86_64:
    ai-edge-litert:
      folder: 0d/d1/032cd1300a9b40da97e9f93781b3c2c5f104c22157695a3bb5bd5531821f
      name: ai_edge_litert-2.1.0-cp311-cp311-manylinux_2_27_x86_64.whl
      sha256: dcf7d79374ab467cec19f2edadd3beb243ad17833f8c5ad59bf76712bf1449b1
    numpy:
      folder: 3a/d0/edc009c27b406c4f9cbc79274d6e46d634d139075492ad055e3d68445925
      name: numpy-1.26.4-cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
      sha256: 666dbfb6ec68962c033a450943ded891bed2d54e6755e35e5835d63f4f6931d5
"3.12":
  arm64:
    ai-edge-litert:
      folder: 61/f6/1aeccf3034f95ec680a2e25f33582d4adf02c30b3462357511d529a2cad2
      name: ai_edge_litert-2.1.0-cp312-cp312-manylinux_2_27_aarch64.whl
      sha256: e06b7db05d3c5824fd4b56e2318f6858def718780cd90318626b4aa98db7583c
    numpy:
      folder: 79/f8/97f10e6755e2a7d027ca783f63044d5b1bc1ae7acb12afe6a9b4286eac17
      name: numpy-1.26.4-cp312-cp312-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
      sha256: 9fad7dcb1aac3c7f0584a5a8133e3a43eeb2fe127f47e3632d43d677c66c102b
  x86_64:
    ai-edge-litert:
      folder: bb/16/0aface4ec3554304487d6436938684023c054828b4334f114f7db303b27a
      name: ai_edge_litert-2.1.0-cp312-cp312-manylinux_2_27_x86_64.whl
      sha256: 48d7e6e81baa3581e6b48920a73ab897301cc48aa5b89abdd35d9f06df632d4a
    numpy:
      folder: 0f/50/de23fde84e45f5c4fda2488c759b69990fd4512387a8632860f3ac9cd225
      name: numpy-1.26.4-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
      sha256: 675d61ffbfa78604709862923189bad94014bef562cc35cf61d3a07bba02a7ed
"3.13":
  arm64:
    ai-edge-litert:
      folder: 9e/b2/dde0f8043eb26f237c5958e44334d62fa90496fa51438f9c5179dec72d4c
      name: ai_edge_litert-2.1.0-cp313-cp313-manylinux_2_27_aarch64.whl
      sha256: 7a807a3236c8cf565e231b6ec331bece3a3f5a17c3c25f88f3e37cfe8668f8d0
    numpy:
      folder: 85/c5/e19c8f99d83fd377ec8c7e0cf627a8049746da54afc24ef0a0cb73d5dfb5
      name: numpy-2.2.6-cp313-cp313-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
      sha256: f92729c95468a2f4f15e9bb94c432a9229d0d50de67304399627a943201baa2f
  x86_64:
    ai-edge-litert:
      folder: 96/c7/53b1f2627dbb0b307c1637e5f2cdbdc5a5f4ffecbebe75c8977d46590b6a
      name: ai_edge_litert-2.1.0-cp313-cp313-manylinux_2_27_x86_64.whl
      sha256: 41e2490cbf1d266663d451259731170b81aaa70b7dfef6d7188697e65c712c95
    numpy:
      folder: 19/49/4df9123aafa7b539317bf6d342cb6d227e49f7a35b99c287a6109b13dd93
      name: numpy-2.2.6-cp313-cp313-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
      sha256: 1bc23a79bfabc5d056d106f9befb8d50c31ced2fbc70eedb8155aec74a45798f
