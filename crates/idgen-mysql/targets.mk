# The loadable functions for MySQL and MariaDB. None of these targets needs PostgreSQL.

.PHONY: build-mysql install-mysql uninstall-mysql demo-mysql test-mysql bench-mysql

build-mysql:
	@scripts/setup --check rust
	scripts/build-mysql

install-mysql: build-mysql
	@scripts/install-mysql "$(PLUGIN_DIR)"

uninstall-mysql:
	@scripts/install-mysql "$(PLUGIN_DIR)" --remove

demo-mysql:
	@scripts/setup mariadb
	@scripts/build-mysql
	@$(PYTHON) -m tests.harness.mysql_demo

test-mysql:
	@scripts/setup mariadb test mysql_tools
	scripts/build-released mysql
	scripts/build-mysql
	cargo test --locked -p idgen-mysql -p idgen-macros
	$(PYTHON) -c 'from tests.harness import mysql; mysql.fetch_all()'
	$(PYTEST) --dist loadgroup tests/mysql

bench-mysql:
	@scripts/setup mariadb bench
	scripts/build-mysql
	$(PYTHON) -m bench.mysql $(ARGS)
