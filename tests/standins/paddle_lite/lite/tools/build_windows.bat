@rem A stand-in, and no evidence that Paddle Lite works.
@rem It only holds the words that a recipe looks for, and builds nothing.
if /I "%1"=="with_opencl" shift
if /I "%1"=="with_extra" shift
if /I "%1"=="with_profile" shift
if /I "%1"=="with_precision_profile" shift
if /I "%1"=="without_log" shift
if /I "%1"=="without_python" shift
if /I "%1"=="build_x86" shift
if /I "%1"=="use_ninja" shift
if /I "%1"=="use_vs2017" shift
if /I "%1"=="use_vs2019" shift
@rem Upstream's help names with_log, which is not an argument.
set /a cores=%number_of_processors%-2
goto set_vcvarsall_dir
call:set_python_path
git submodule update --init --recursive
:set_vcvarsall_dir
exit /b 1
