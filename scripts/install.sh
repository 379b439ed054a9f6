#!/bin/sh
# Usage: install.sh NAME PACKAGE...
# Installs conda-forge packages into the cache folder NAME, once, and prints its bin folder.
set -eu

cache=${ROWPROOF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rowproof}
prefix=$cache/$1
shift

fetch_micromamba() {
	case $(uname -sm) in
	"Linux x86_64") platform=linux-64 ;;
	"Linux aarch64") platform=linux-aarch64 ;;
	"Darwin x86_64") platform=osx-64 ;;
	"Darwin arm64") platform=osx-arm64 ;;
	*) echo "install micromamba, then run this again" >&2 && exit 1 ;;
	esac
	url=${MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform}
	echo "fetching $url" >&2
	if command -v curl >/dev/null; then
		curl -fsSL -o "$1.part" "$url"
	else
		wget -q -O "$1.part" "$url"
	fi || { echo "install micromamba, or set MICROMAMBA_URL to a copy of it" >&2 && exit 1; }
	chmod +x "$1.part"
	mv "$1.part" "$1"
}

if [ ! -e "$prefix/.installed" ]; then
	mkdir -p "$cache"
	micromamba=$(command -v micromamba) || micromamba=$cache/micromamba
	[ -x "$micromamba" ] || fetch_micromamba "$micromamba"
	echo "installing $* into $prefix" >&2
	rm -rf "$prefix"
	"$micromamba" create -y -q -r "${MAMBA_ROOT_PREFIX:-$cache/mamba}" -p "$prefix" -c conda-forge "$@" >&2
	touch "$prefix/.installed"
fi
echo "$prefix/bin"
