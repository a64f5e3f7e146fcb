# shellcheck shell=sh disable=SC2154
# app_files prefix= FOLDER: send the paths that an app's listing has, and then all paths in its folder.
# An empty line is between the two. Changes nothing.

cd "$prefix/$1" || exit
{
    listed_files
    echo
    files_under .
} | emit_payload
