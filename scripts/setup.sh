# shellcheck shell=bash
# Sourced, from the project's root, by the scripts that build and test bluff.

BUILD_PACKAGES=(ca-certificates cmake gcc libarchive-dev libc6-dev libcjson-dev libcsv-dev
    libcurl4-openssl-dev libdnnl-dev libglib2.0-dev libhdf5-dev libhwloc-dev libopenmpi-dev
    libpcre2-dev libsqlite3-dev libssl-dev libxxhash-dev ninja-build openmpi-bin pkg-config
    python3-jinja2 python3-matplotlib zlib1g-dev)
# shellcheck disable=SC2034 # For the scripts that source this one.
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" clang libclang-rt-dev libcmocka-dev libomp-dev procps
    python3-venv dpkg-dev file)

# Containers run as root, which Open MPI otherwise refuses.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# Installs those of the named Debian or Ubuntu packages that are missing.
install_packages() {
    local package missing=() as_root=()
    if [[ -n ${BLUFF_NO_INSTALL:-} ]] || ! command -v apt-get >/dev/null; then
        echo "Installing no system packages; docs/install.md lists the libraries to provide." >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}. Without root, see docs/install.md." >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Configures a build folder with the CMake options that follow it.
configure() {
    local folder=$1
    shift
    # CMake refuses to change the generator of a folder that the user has configured.
    [[ -f $folder/CMakeCache.txt ]] || set -- -GNinja "$@"
    cmake -S . -B "$folder" --log-level=WARNING "$@"
}

# Makes .venv, with the Python packages of the tests and linters.
install_python_packages() {
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    if ! cmp -s tests/requirements.txt .venv/requirements.txt; then
        .venv/bin/pip install -q -r tests/requirements.txt
        cp tests/requirements.txt .venv/requirements.txt
    fi
}

# Puts conda-forge's llama-server on PATH, without the other programs that come with it.
install_llama_server() {
    local folder=$PWD/.tools/llama package='llama.cpp=8646=cpu*'
    if [[ ! -x $folder/bin/llama-server ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "There is no micromamba to install llama-server, so its tests may skip." >&2
            return
        fi
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$package"
    fi
    mkdir -p .tools/bin
    ln -sf "$folder/bin/llama-server" .tools/bin/
    export PATH=$PWD/.tools/bin:$PATH
}
