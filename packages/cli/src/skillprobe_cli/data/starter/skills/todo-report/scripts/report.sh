#!/bin/sh
grep -rnI --exclude-dir=vendor --exclude-dir=.git --exclude=TODO.md 'TODO' . | sort | sed 's|^\./|- |' > TODO.md
echo "Open TODOs: $(grep -c '' TODO.md)"
