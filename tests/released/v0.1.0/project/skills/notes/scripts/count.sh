#!/bin/sh
echo "$(grep -c . "$1") notes in $PWD"
