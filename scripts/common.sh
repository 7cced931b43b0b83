# What the scripts share. Sourcing it moves to the repository's root.
set -euo pipefail
caller_dir=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/binwise

# need PACKAGE:PROOF...  Installs each Debian package whose proof, a command or an absolute path, is missing.
need() (
  exec 9<scripts/common.sh && flock 9 # apt serves one script at a time
  local pair missing=() sudo=()
  for pair in "$@"; do
    case ${pair#*:} in
    /*) [[ -e ${pair#*:} ]] ;;
    *) command -v "${pair#*:}" >/dev/null ;;
    esac || missing+=("${pair%%:*}")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Missing, by their Debian names: ${missing[*]}. Install them and run this again." >&2
    exit 1
  fi
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
)

need_to_build() {
  local libraries=/usr/lib/$(uname -m)-linux-gnu sleef=/usr/include/sleef.h
  [[ -e $sleef ]] || sleef=/usr/include/$(uname -m)-linux-gnu/sleef.h
  need gcc:cc g++:c++ libc6-dev:/usr/include/stdio.h make:make cmake:cmake luajit:luajit \
    libsleef-dev:"$sleef" libcsv-dev:/usr/include/csv.h libzip-dev:/usr/include/zip.h zlib1g-dev:/usr/include/zlib.h \
    libbz2-dev:/usr/include/bzlib.h liblzma-dev:/usr/include/lzma.h libzstd-dev:/usr/include/zstd.h \
    libprotobuf-c-dev:/usr/include/protobuf-c/protobuf-c.h protobuf-c-compiler:protoc-c \
    libhowardhinnant-date-dev:/usr/include/date/date.h libsimdjson-dev:/usr/include/simdjson.h \
    libhwy-dev:/usr/include/hwy/contrib/sort/vqsort.h libopenblas0:"$libraries/libopenblas.so.0" \
    libpcre2-dev:/usr/include/pcre2.h lua-argparse:/usr/share/lua/5.1/argparse.lua
}

# need_from_pip NAME PACKAGE  Installs a package of Python's in $cache_dir/NAME, unless it is there.
need_from_pip() (
  local folder=$cache_dir/$1
  need python3:python3
  python3 -m pip --version >/dev/null 2>&1 || need python3-pip:/usr/bin/pip3
  exec 9<scripts/env && flock 9 # the linters and the specs may ask at once
  [[ -e $folder/.complete ]] || python3 -m pip install -q --root-user-action=ignore --upgrade --target "$folder" "$2" >&2
  touch "$folder/.complete"
)

# Puts pyarrow, which holds Apache Arrow's libraries, where python3 and so the build will find it.
need_arrow() {
  need_from_pip arrow pyarrow
  export PYTHONPATH=$cache_dir/arrow${PYTHONPATH:+:$PYTHONPATH}
}

# build FOLDER [CMAKE OPTION...]  Quiet unless it fails.
build() {
  local folder=$1
  shift
  mkdir -p "$folder"
  [[ -e $folder/CMakeCache.txt ]] || echo "Building in $folder, which takes a minute or two the first time." >&2
  if ! { cmake -S . -B "$folder" "$@" && cmake --build "$folder" -j "$(nproc)"; } \
    >"$folder/build.log" 2>&1; then
    cat "$folder/build.log" >&2
    exit 1
  fi
}

# Builds in build/. A first build leaves out the CUDA kernels, which take half of its time, unless there
# is a driver to run them.
build_for_this_machine() {
  local cuda=()
  [[ -e build/CMakeCache.txt || $(PATH=$PATH:/sbin ldconfig -p) == *libcuda.so.1* ]] ||
    command -v nvidia-smi >/dev/null || cuda=(-DBINWISE_CUDA=OFF)
  build build "${cuda[@]}"
}

# build_release COMMIT  Builds an earlier commit without CUDA, and sets $release to its build folder.
build_release() {
  need git:git
  local tree
  tree=$cache_dir/releases/$(git rev-parse --verify "$1^{commit}")
  [[ -d $tree ]] || { mkdir -p "$tree" && git archive "$1" | tar -x -C "$tree"; }
  (cd "$tree" && build build -DBINWISE_CUDA=OFF)
  release=$tree/build
}

# unpack_debs FOLDER ARCHITECTURE PACKAGE...  Unpacks Debian packages there, unless that has been done.
# Nothing is installed, so they can be for another machine or conflict with what this one has.
unpack_debs() {
  local root=$1 package
  [[ -e $root/.complete ]] && return 0
  mkdir -p "$root/lists/partial" "$root/cache"
  local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures="$2" -o Dir::State::status=/dev/null
    -o Dir::State::lists="$root/lists" -o Dir::Cache="$root/cache" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  (cd "$root" && "${apt[@]}" download "${@:3}")
  for package in "$root"/*.deb; do dpkg-deb -x "$package" "$root"; done
  touch "$root/.complete"
}

# unpack_sources FOLDER PACKAGE...  Unpacks the upstream source of each Debian package in FOLDER/PACKAGE, unless that has been done.
unpack_sources() {
  local root=$1 package
  [[ -e $root/.complete ]] && return 0
  mkdir -p "$root/lists/partial" "$root/cache"
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" "Component: main" | sort -u >"$root/sources.list"
  local apt=(apt-get -qq -o Dir::Etc::sourcelist="$root/sources.list" -o Dir::Etc::sourceparts=-
    -o Dir::State::lists="$root/lists" -o Dir::Cache="$root/cache" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  (cd "$root" && "${apt[@]}" source --download-only "${@:2}" >/dev/null)
  for package in "${@:2}"; do
    tar -xf "$root/$package"_*.orig.tar.?z --strip-components=1 --one-top-level="$root/$package"
  done
  touch "$root/.complete"
}

# Unpacks nginx and its Lua module, which cannot be installed beside Debian's LuaJIT, in $nginx_root.
# `env "$nginx_libraries"` lets a program run from there.
need_nginx() {
  command -v apt-get >/dev/null || { echo "Missing: apt-get, to fetch nginx." >&2 && exit 1; }
  nginx_root=$cache_dir/nginx
  unpack_debs "$nginx_root" "$(dpkg --print-architecture)" nginx libnginx-mod-http-ndk \
    libnginx-mod-http-lua lua-resty-core lua-resty-lrucache libluajit2-5.1-2 libluajit2-5.1-common libpcre3
  local triplet
  triplet=$(cc -print-multiarch)
  nginx_libraries=LD_LIBRARY_PATH=$nginx_root/usr/lib/$triplet:$nginx_root/lib/$triplet
}

# conda_tools NAME PACKAGE...  Makes $cache_dir/NAME from conda-forge, unless it is there.
conda_tools() {
  local prefix=$cache_dir/$1
  shift
  [[ -e $prefix/.complete ]] && return 0
  if ! command -v micromamba >/dev/null; then
    echo "Missing: micromamba, to install $* from conda-forge." >&2
    exit 1
  fi
  micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2
  touch "$prefix/.complete"
}

# Sets $python to one that has the libraries that binwise is compared with.
need_peers() {
  conda_tools peers python=3.13 'numpy>=2.5' pytorch-cpu pip
  python=$cache_dir/peers/bin/python
  "$python" -m pip install -q --root-user-action=ignore \
    boost-histogram hist fast-histogram pygram11 ihist opencv-python-headless paddlepaddle \
    array-api-strict duckdb lightgbm numba numexpr pandas polars pyarrow safetensors scikit-learn scipy 'uhi[schema]' >&2
}
