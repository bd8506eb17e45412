.PHONY: probe tests unit lint build

# For example: make probe ARGS="--mode live"
probe tests unit lint build:
	nox -s $@ -- $(ARGS)
