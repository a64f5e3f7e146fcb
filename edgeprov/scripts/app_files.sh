# shellcheck shell=sh
# app_files PREFIX FOLDER: send the paths that an app's listing has, and then all paths in its folder.
# An empty line is between the two. Changes nothing.

cd "$1/$2" || exit
{
    listed_files
    echo
    files_under .
} | emit_payload
