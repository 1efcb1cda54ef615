BUILD_PACKAGES := g++ make cmake ninja-build ccache pkgconf libpq-dev librdkafka-dev libssl-dev \
	libyaml-cpp-dev nlohmann-json3-dev libspdlog-dev libcli11-dev libcctz-dev libcpprest-dev tzdata
TEST_PACKAGES := libgtest-dev libgmock-dev librapidcheck-dev clang-format-19 clang-tidy-19 shellcheck

CXX_FILES = $(shell find $(wildcard common worker operator tests) -name '*.cc' -o -name '*.h')
SCRIPTS = $(shell grep -rlE '^\#!.*bash' $(wildcard .ci scripts tests))
JOBS ?= $(shell nproc)

.PHONY: all deps test-deps test test-unit lint lint-cpp lint-shell format clean
.NOTPARALLEL:

all: build/build.ninja
	cmake --build build --parallel $(JOBS)

deps:
	@scripts/install-packages $(BUILD_PACKAGES)

test-deps: deps
	@scripts/install-packages $(TEST_PACKAGES)

build/build.ninja:
	cmake -S . -B build -G Ninja

build/asan/build.ninja:
	cmake -S . -B build/asan -G Ninja -DCMAKE_BUILD_TYPE=Debug -DVASTCDC_TESTS=ON \
		-DVASTCDC_SANITIZE=address,undefined

test: test-unit lint

test-unit: test-deps build/asan/build.ninja
	cmake --build build/asan --parallel $(JOBS) --target unit-tests
	build/asan/bin/unit-tests --gtest_brief=1

lint: lint-cpp lint-shell

# clang cannot read g++'s precompiled header, so it gets a compile database without one.
lint-cpp: test-deps
	clang-format-19 --dry-run --Werror $(CXX_FILES)
	cmake -S . -B build/lint -G Ninja -DVASTCDC_TESTS=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
	printf '%s\n' $(filter %.cc,$(CXX_FILES)) | xargs -n 1 -P $(JOBS) clang-tidy-19 -p build/lint --quiet \
		--extra-arg=-fno-caret-diagnostics

lint-shell: test-deps
	shellcheck --external-sources $(SCRIPTS)

format:
	clang-format-19 -i $(CXX_FILES)

clean:
	rm -rf build
