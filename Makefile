BUILD_PACKAGES := g++ make cmake ninja-build ccache pkgconf libpq-dev librdkafka-dev libssl-dev \
	libyaml-cpp-dev nlohmann-json3-dev libspdlog-dev libcli11-dev libcctz-dev libcpprest-dev tzdata \
	libsimdjson-dev libprotozero-dev libre2-dev prometheus-cpp-dev libevent-dev libzstd-dev \
	libmariadb-dev zlib1g-dev libkrb5-dev libsasl2-modules-gssapi-mit
# clang-tidy passes over the libraries' headers from version 22 on, which makes it 4 times as fast.
TEST_PACKAGES := libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev \
	clang-22 libclang-rt-22-dev clang-format-22 clang-tidy-22 shellcheck
FUZZ_PACKAGES := llvm-22 python3

CXX_FILES = $(shell find $(wildcard common worker operator tests) -name '*.cc' -o -name '*.h')
SCRIPTS = $(shell grep -rlE '^\#!.*bash' $(wildcard .ci scripts tests))
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
VENV := build/venv
# System tests mostly wait, so more of them run at once than there are cores.
TEST_JOBS ?= 6
CHAOS_JOBS ?= 2
MYSQL_JOBS ?= 4
POSTGRES_VERSIONS ?= 12 13 14 15 16 17 18
# The slow tests whose subject is not the server.
BESIDE_POSTGRES := standin or mysql or test_kafka or check_kafka or canal_options or flink or million \
	or test_package or test_pages or test_examples or test_readme or test_runbook
FUZZ_SECONDS ?= 60
# For `test-upgrade`: the release whose state it opens, and the commit whose records it expects.
RELEASED := e047617
BASELINE ?= 477ac42
CLUSTER_IMAGE := build/image.tar
# With VASTCDC_BIN_DIR set, the programs in that folder are used and nothing is built.
PROGRAMS := $(if $(VASTCDC_BIN_DIR),,deps all)

.PHONY: all deps test-deps demo image test test-unit test-system lint lint-cpp lint-shell lint-python \
	chaos chaos-tsan fuzz format clean demo-cluster cluster-image test-cluster bench-cluster \
	test-ddl test-mysql test-mysql-all test-upgrade bench bench-micro bench-programs docs install package arm64
.NOTPARALLEL:

all: build/build.ninja
	cmake --build build --parallel $(JOBS)

deps:
	@scripts/install-packages $(BUILD_PACKAGES)

test-deps: deps
	@scripts/install-packages $(TEST_PACKAGES)

build/build.ninja:
	cmake -S . -B build -G Ninja $(CMAKE_FLAGS)

# clang compiles the sanitizers' checks in half the time that g++ takes. Its search for uses after
# return would add a quarter, both to the build and to the run.
build/asan/build.ninja:
	cmake -S . -B build/asan -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Debug \
		-DVASTCDC_TESTS=ON -DVASTCDC_SANITIZE=address,undefined -DVASTCDC_JUMBO=ON \
		-DCMAKE_CXX_FLAGS=-fsanitize-address-use-after-return=never

$(VENV)/installed: tests/requirements.txt
	@scripts/install-packages python3-venv openssl
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

install: all
	cmake --install build --strip --prefix "$(PREFIX)"

package: deps all
	@scripts/package build build/packages

# Unpacked, because installing them beside the machine's own libraries can force upgrades of those.
build/arm64/sysroot/unpacked: Makefile
	rm -rf $(@D)
	scripts/download-packages arm64 $(@D)/debs $(filter %-dev,$(BUILD_PACKAGES))
	for deb in $(@D)/debs/*; do dpkg-deb --extract $$deb $(@D) || exit; done
	rm -r $(@D)/debs
	touch $@

arm64: deps build/arm64/sysroot/unpacked
	@scripts/install-packages g++-aarch64-linux-gnu qemu-user
	cmake -S . -B build/arm64 -G Ninja --toolchain cmake/Arm64.cmake $(CMAKE_FLAGS)
	cmake --build build/arm64 --parallel $(JOBS)
	for program in build/arm64/bin/*; do qemu-aarch64 -L build/arm64/sysroot $$program --version || exit; done

demo: $(PROGRAMS)
	@scripts/demo

# Takes IMAGE=name:tag and ARCHIVE=file; the script lists the rest.
image:
	@scripts/image

.PHONY: demo-migration
demo-migration: $(PROGRAMS)
	@scripts/demo-migration

demo-cluster: cluster-image
	@scripts/demo-cluster $(CLUSTER_IMAGE)

cluster-image:
	@IMAGE=localhost/vastcdc:dev ARCHIVE=$(CLUSTER_IMAGE) scripts/image

# g++ is a tenth faster if it collects no garbage below 1 GB.
test: test-deps $(VENV)/installed
	+@scripts/test \
		CMAKE_FLAGS='-DCMAKE_CXX_FLAGS=--param=ggc-min-heapsize=1000000 $(CMAKE_FLAGS) -DVASTCDC_WERROR=ON'

test-unit: test-deps build/asan/build.ninja
	cmake --build build/asan --parallel $(JOBS) --target unit-tests
	build/asan/bin/unit-tests --gtest_brief=1

test-system: $(PROGRAMS) $(VENV)/installed
	@scripts/install-packages zstd
	$(VENV)/bin/pytest --numprocesses $(TEST_JOBS) $(PYTEST_ARGS)

# Takes CHAOS_SEEDS and CHAOS_FAULTS; without them, each kind of fault strikes once.
chaos: $(PROGRAMS) $(VENV)/installed
	$(VENV)/bin/pytest tests/chaos --numprocesses $(CHAOS_JOBS) $(PYTEST_ARGS)

# Takes DDL_SEEDS and DDL_STATEMENTS; without them, each format gets 40 statements.
test-ddl: $(PROGRAMS) $(VENV)/installed
	$(VENV)/bin/pytest tests/ddl --numprocesses $(TEST_JOBS) $(PYTEST_ARGS)

# Takes VASTCDC_TEST_MYSQL, a version that tests/env/mysql knows.
test-mysql: $(PROGRAMS) $(VENV)/installed
	$(VENV)/bin/pytest tests/mysql --numprocesses $(MYSQL_JOBS) $(PYTEST_ARGS)

# Kafka Connect with Debezium's JDBC sink and an Avro converter. It is not part of `test`.
.PHONY: test-ecosystem
test-ecosystem: $(PROGRAMS) $(VENV)/installed
	$(VENV)/bin/pytest tests/ecosystem $(PYTEST_ARGS)

.PHONY: test-postgres-all test-brokers test-old-kafka chaos-opengauss soak test-upgrade-chart
test-postgres-all:
	for version in $(POSTGRES_VERSIONS); do \
		VASTCDC_TEST_POSTGRES=$$version $(MAKE) test-system test-ddl chaos \
			PYTEST_ARGS='-k "not ($(BESIDE_POSTGRES))" $(PYTEST_ARGS)' || exit; \
	done

test-brokers:
	CHAOS_BROKERS=3 $(MAKE) chaos CHAOS_JOBS=1

test-old-kafka:
	VASTCDC_TEST_KAFKA_VERSION=2.8 $(MAKE) test-system chaos PYTEST_ARGS='-k "not standin" $(PYTEST_ARGS)'

# Takes GAUSSHOME, the folder of an installed openGauss, and THREAD_POOL=off.
chaos-opengauss: $(PROGRAMS) $(VENV)/installed
	VASTCDC_TEST_COMPATIBILITY=$${VASTCDC_TEST_COMPATIBILITY:-B} tests/chaos/on-opengauss \
		$(VENV)/bin/pytest tests/chaos/test_faults.py tests/chaos/test_copies.py $(PYTEST_ARGS)

# Takes SOAK_MINUTES and SOAK_RATE.
soak: $(PROGRAMS) $(VENV)/installed
	$(VENV)/bin/pytest tests/soak $(PYTEST_ARGS)

test-mysql-all:
	for version in 5.7 8.0 8.4 9 mariadb; do $(MAKE) test-mysql VASTCDC_TEST_MYSQL=$$version || exit; done

chaos-tsan: deps $(VENV)/installed
	cmake -S . -B build/tsan -G Ninja -DCMAKE_BUILD_TYPE=Debug -DVASTCDC_SANITIZE=thread
	cmake --build build/tsan --parallel $(JOBS) --target vastcdc
	TSAN_OPTIONS=halt_on_error=1 VASTCDC_TEST_PATIENCE=300 \
		$(MAKE) chaos VASTCDC_BIN_DIR=$(CURDIR)/build/tsan/bin

test-cluster: cluster-image $(VENV)/installed
	$(VENV)/bin/pytest tests/cluster --numprocesses $(TEST_JOBS) $(PYTEST_ARGS)

.PRECIOUS: build/commits/%/source/Makefile
build/commits/%/source/Makefile:
	mkdir -p $(@D)
	git archive $* | tar --extract --directory $(@D)

# Unoptimized, since it runs only a few small workloads.
build/commits/%/bin/vastcdc: build/commits/%/source/Makefile | deps
	cmake -S build/commits/$*/source -B build/commits/$* -G Ninja -DCMAKE_BUILD_TYPE=None
	cmake --build build/commits/$* --parallel $(JOBS) --target vastcdc

test-upgrade: $(PROGRAMS) $(VENV)/installed $(patsubst %,build/commits/%/bin/vastcdc,$(RELEASED) $(BASELINE))
	RELEASED=$(RELEASED) BASELINE=$(BASELINE) \
		$(VENV)/bin/pytest tests/upgrade --ignore tests/upgrade/test_chart.py \
			--numprocesses $(TEST_JOBS) $(PYTEST_ARGS)

build/commits/%/image.tar: build/commits/%/source/Makefile
	IMAGE=localhost/vastcdc:released ARCHIVE=$(CURDIR)/$@ BUILD_TYPE=None $(<D)/scripts/image

test-upgrade-chart: cluster-image $(VENV)/installed build/commits/$(RELEASED)/image.tar
	RELEASED=$(RELEASED) BASELINE=$(BASELINE) $(VENV)/bin/pytest tests/upgrade/test_chart.py $(PYTEST_ARGS)

# Takes BENCH, a list of scenarios; docs/performance.md has them and the other settings.
bench: bench-programs $(VENV)/installed
	@scripts/install-packages time
	PYTHONPATH=tests $(VENV)/bin/python -m bench $(BENCH)

bench-micro: bench-programs
	build/bin/bench-micro --benchmark_counters_tabular=true

bench-programs: test-deps
	cmake -S . -B build -G Ninja -DVASTCDC_BENCH=ON
	cmake --build build --parallel $(JOBS)

bench-cluster: cluster-image $(VENV)/installed
	PYTHONPATH=tests $(VENV)/bin/python -m bench.on_kubernetes

# Takes FUZZ_TARGETS; without it, all of them run.
fuzz: test-deps
	@scripts/install-packages $(FUZZ_PACKAGES)
	cmake -S . -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Debug \
		-DCMAKE_CXX_FLAGS=-O1 -DVASTCDC_TESTS=ON -DVASTCDC_SANITIZE=fuzzer-no-link,address,undefined
	cmake --build build/fuzz --parallel $(JOBS) --target fuzz
	tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint: lint-cpp lint-shell lint-python

# In a jumbo build, the library headers are parsed only a few times.
lint-cpp: test-deps
	clang-format-22 --dry-run --Werror $(CXX_FILES)
	cmake -S . -B build/lint -G Ninja -DVASTCDC_TESTS=ON -DVASTCDC_BENCH=ON -DVASTCDC_JUMBO=ON \
		>/dev/null
	sed -nE 's/^ *"file": "(.*)",?$$/\1/p' build/lint/compile_commands.json | \
		xargs -d '\n' -n 1 -P $(JOBS) clang-tidy-22 -p build/lint --quiet --extra-arg=-fno-caret-diagnostics

lint-shell: test-deps
	shellcheck --external-sources $(SCRIPTS)

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff format --check scripts tests
	$(VENV)/bin/ruff check scripts tests
	$(VENV)/bin/mypy

format: $(VENV)/installed
	clang-format-22 -i $(CXX_FILES)
	$(VENV)/bin/ruff format scripts tests

docs: $(VENV)/installed
	$(VENV)/bin/python scripts/reference.py >docs/reference.md

clean:
	rm -rf build
