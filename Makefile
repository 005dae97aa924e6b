# `make` and `make install` only build and copy. Each target that runs something first installs what
# it needs, unless NO_SETUP=1 or a DESTDIR is set. See docs/operations/install.md.

export PG_CONFIG ?= pg_config
VERSIONS ?= 14 15 16 17 18 19

PYTHON = target/venv/bin/python
PYTEST = $(PYTHON) -m pytest -q -n 3 $(ARGS)

# The targets that every PGXS extension has also work from another folder, with `make -f`.
srcdir := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
WITH_PGXS = --no-print-directory -f $(srcdir)/with-pgxs.mk

.PHONY: all build setup install uninstall installcheck check clean distclean dist schema demo \
	package test test-core test-server test-upgrades test-long test-all test-versions test-clients \
	test-package build-aarch64 test-aarch64 soak fuzz bench lint
.NOTPARALLEL:

all: build

build:
	@$(srcdir)/scripts/setup --check build
	$(srcdir)/scripts/build "$(PG_CONFIG)"

setup:
	@$(srcdir)/scripts/setup build

# A current library is installed as it is, because under sudo there is usually no Rust to ask.
install:
	@$(srcdir)/scripts/build --is-current "$(PG_CONFIG)" 2>/dev/null || \
		$(MAKE) --no-print-directory -f $(srcdir)/Makefile build
	@$(MAKE) $(WITH_PGXS) install-files

uninstall:
	@$(MAKE) $(WITH_PGXS) uninstall-files

installcheck check:
	@$(MAKE) $(WITH_PGXS) $@ srcdir=$(srcdir)/tests/regress

clean distclean:
	rm -rf $(srcdir)/target results regression.diffs regression.out
	rm -f $(srcdir)/sql/pg_idgen--*.sql $(srcdir)/crates/idgen-mysql/*install.sql

dist:
	@scripts/dist

# The one built file that is kept in git.
schema:
	cargo run --quiet --locked --package idgen-schema -- target/sql
	cp target/sql/pg_idgen_plain.sql sql

demo:
	@scripts/setup server
	@scripts/build "$(PG_CONFIG)"
	@$(PYTHON) -m tests.harness.demo

package: setup build build-mysql
	@scripts/setup package
	scripts/package "$(PG_CONFIG)"

test: test-core test-server

test-core:
	@scripts/setup rust
	cargo test --locked -p idgen-core
	cargo test --locked -p idgen-core --features model --test model

test-server:
	@scripts/setup server test pooler bench
	scripts/build "$(PG_CONFIG)"
	$(PYTEST) -m 'not long and not other_builds'

# The tests that also need an earlier release, or PostgreSQL 14 or 18.
test-upgrades:
	@scripts/setup server test
	scripts/build-released "$(PG_CONFIG)"
	set -e; for major in 14 18; do \
		pg_config=$$(scripts/pg-config-of $$major); \
		scripts/build "$$pg_config"; \
	done
	scripts/build "$(PG_CONFIG)"
	$(PYTEST) -m other_builds

test-long:
	@scripts/setup server test pooler bench
	scripts/build "$(PG_CONFIG)"
	$(PYTEST) -m 'long and not other_builds'

test-all: test-core
	set -e; for major in $(VERSIONS); do \
		pg_config=$$(scripts/pg-config-of $$major); \
		$(MAKE) test-server test-upgrades PG_CONFIG="$$pg_config"; \
	done

# The tests that lean most on a version's internals and catalogs, about a fifth of them all.
VERSION_TESTS = $(addprefix tests/, planner subscribers project/test_release.py postgres/test_install.py \
	postgres/test_settings.py mark/test_crash.py mark/test_page.py mark/test_reservation.py \
	mark/test_synchronous.py convert/test_dry_run.py convert/test_rebuild.py \
	widen/test_result.py partition/test_tables.py check/test_schema.py check/test_decoders.py check/test_monitor.py \
	plain/test_install.py plain/generator/test_jumps.py \
	widen/test_leaks.py::test_a_table_that_a_publication_excludes_is_never_published \
	plain/generator/test_roles.py plain/generator/test_recovery.py \
	masking/test_plain.py::test_debugging_output_shows_no_key \
	feed/test_readers.py::test_a_statement_that_also_reads_tables_misses_no_row \
	feed/test_refusals.py::test_a_connection_that_has_polled_notices_a_change_with_nothing_new \
	feed/test_refusals.py::test_an_older_transaction_may_be_the_first_to_use_a_new_partition)

test-versions:
	@scripts/setup server test
	set -e; for major in $(VERSIONS); do \
		PG_CONFIG=$$(scripts/pg-config-of $$major); \
		scripts/build "$$PG_CONFIG"; \
		$(PYTEST) -m 'not long and not other_builds' $(VERSION_TESTS); \
	done

test-clients: setup build
	@scripts/setup server test pooler clients monitoring
	$(PYTEST) tests/clients

test-package: package
	@scripts/setup server test mariadb
	$(PYTHON) -m pytest -q $(ARGS) tests/packaging

# Cross-builds target/pg17/pg_idgen.so for Debian 13's server. The next native build replaces it.
build-aarch64:
	@scripts/setup aarch64
	pg_config=$$(scripts/fetch-aarch64) && \
		CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		RUST_TARGET=aarch64-unknown-linux-gnu scripts/build "$$pg_config"

# tests/regress on that server, under qemu-user.
test-aarch64: build-aarch64
	@scripts/setup test
	PG_CONFIG=$$(scripts/fetch-aarch64) && $(PYTEST) tests/project/test_installcheck.py

soak: setup build
	@scripts/setup server test
	$(PYTHON) -m tests.soak $(ARGS)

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

include $(srcdir)/crates/idgen-mysql/targets.mk
