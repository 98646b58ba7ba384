#!/bin/sh
# Starts the program for this processor. The manifest hands this file to /bin/sh, since an app may
# unpack a bundle without its executable bits. `command -p` needs no PATH.

machine=$(command -p uname -m)
case $machine in
x86_64) cpu=x64 ;;
aarch64) cpu=arm64 ;;
*) cpu=$machine ;;
esac
program=${0%/*}/$cpu/wield

if [ ! -f "$program" ]; then
  echo "This bundle of Wield has no program for the processor $machine." \
    "Build Wield from its source code instead." >&2
  exit 1
fi
if [ ! -x "$program" ] && ! command -p chmod u+x "$program"; then
  echo "$program cannot be made executable. Remove the bundle in the app, and add it again." >&2
  exit 1
fi
exec "$program" "$@"
