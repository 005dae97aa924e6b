# Each target first installs what it needs and the machine lacks. See CONTRIBUTING.md.

export PG_CONFIG ?= pg_config
VERSIONS ?= 14 15 16 17 18

PYTHON = target/venv/bin/python
PYTEST = $(PYTHON) -m pytest -q -n 3 $(ARGS)

.PHONY: build install uninstall demo package test test-core test-server test-all test-clients \
	test-package soak fuzz bench lint clean
.NOTPARALLEL:

build:
	@scripts/setup build
	scripts/build "$(PG_CONFIG)"

install: build
	@scripts/install "$(PG_CONFIG)"

uninstall:
	@scripts/install "$(PG_CONFIG)" --remove

demo:
	@scripts/setup server
	@scripts/build "$(PG_CONFIG)"
	@$(PYTHON) -m harness.demo

package: build build-mysql
	@scripts/setup package
	scripts/package "$(PG_CONFIG)"

test: test-core test-server

test-core:
	@scripts/setup rust
	cargo test --locked -p idgen-core
	cargo test --locked -p idgen-core --features model --test model

test-server:
	@scripts/setup server test pooler
	scripts/build "$(PG_CONFIG)"
	PG_CONFIG_14=$$(scripts/other-version "$(PG_CONFIG)" 14) && \
	PG_CONFIG_18=$$(scripts/other-version "$(PG_CONFIG)" 18) && \
	export PG_CONFIG_14 PG_CONFIG_18 && $(PYTEST)

test-all: test-core
	set -e; for major in $(VERSIONS); do \
		pg_config=$$(scripts/pg-config-of $$major); \
		$(MAKE) test-server PG_CONFIG="$$pg_config"; \
	done

test-clients: build
	@scripts/setup server test pooler clients
	$(PYTEST) tests/clients

test-package: package
	@scripts/setup server test pgrx mariadb
	$(PYTHON) -m pytest -q $(ARGS) tests/packaging

soak: build
	@scripts/setup server test
	PYTHONPATH=tests $(PYTHON) -m soak $(ARGS)

fuzz:
	@scripts/setup rust
	scripts/fuzz $(ARGS)

bench:
	@scripts/setup server bench
	scripts/build "$(PG_CONFIG)"
	$(PYTHON) -m bench $(ARGS)

lint:
	@scripts/setup build lint clients
	scripts/lint

clean:
	rm -rf target

include crates/idgen-mysql/targets.mk
