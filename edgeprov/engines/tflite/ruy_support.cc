// What Debian's static libraries of ruy need, to link on any release.

#include <sys/auxv.h>

#include <cstdlib>
#include <ctime>
#include <new>

#include "ruy/cpuinfo.h"

// Its own CpuInfo reads a structure of the cpuinfo library, whose layout differs between releases.
#if defined(__x86_64__)
#define X86_HAS(feature) __builtin_cpu_supports(feature)
#else
#define X86_HAS(feature) false
#endif

namespace ruy {
CpuInfo::~CpuInfo() = default;
bool CpuInfo::Sse42() { return X86_HAS("sse4.2"); }
bool CpuInfo::Avx() { return X86_HAS("avx"); }
bool CpuInfo::Avx2Fma() { return X86_HAS("avx2") && X86_HAS("fma"); }
bool CpuInfo::Avx512() { return X86_HAS("avx512dq") && X86_HAS("avx512bw") && X86_HAS("avx512vl"); }
bool CpuInfo::AvxVnni() { return false; }
bool CpuInfo::CurrentCpuIsA55ish() { return false; }
bool CpuInfo::CurrentCpuIsX1() { return false; }

bool CpuInfo::NeonDotprod() {
#if defined(__aarch64__)
    return getauxval(AT_HWCAP) & (1 << 20);  // HWCAP_ASIMDDP
#else
    return false;
#endif
}

const CpuCacheParams &CpuInfo::CacheParams() {
    static const CpuCacheParams modest{32 << 10, 512 << 10};
    return modest;
}
}  // namespace ruy

// It was compiled against newer C and C++ libraries than a board may have.
#pragma GCC visibility push(hidden)
#if !__GLIBC_PREREQ(2, 38)
extern "C" long __isoc23_strtol(const char *text, char **end, int base) {
    return strtol(text, end, base);
}
#endif
#if defined(__arm__) && !__GLIBC_PREREQ(2, 34)
extern "C" int __clock_gettime64(clockid_t clock, long long *wide) {
    timespec narrow{};
    const int status = clock_gettime(clock, &narrow);
    wide[0] = narrow.tv_sec, wide[1] = narrow.tv_nsec;
    return status;
}
#endif
#if _GLIBCXX_RELEASE < 11
namespace std {
void __throw_bad_array_new_length() { throw bad_array_new_length(); }
}
#endif
#pragma GCC visibility pop
