// A stand-in, and no evidence that Paddle Lite works.
#pragma once
#include <set>
#include <string>
typedef uint8_t StandInByte;  // Like the real file, this fails from GCC 13 without a further header.
enum CLTuneMode { CL_TUNE_NONE, CL_TUNE_RAPID, CL_TUNE_NORMAL, CL_TUNE_EXHAUSTIVE };
enum CLPrecisionType { CL_PRECISION_AUTO, CL_PRECISION_FP32, CL_PRECISION_FP16 };
