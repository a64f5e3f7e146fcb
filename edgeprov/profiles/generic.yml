---
description: Any Linux machine with an OpenCL GPU
