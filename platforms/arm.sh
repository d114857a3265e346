#!/usr/bin/env bash
# arm.sh PYTHON FOLDER: makes FOLDER/python, which is Debian's Python for 64-bit Arm under qemu-user,
# with the packages that the tests need. PYTHON is this machine's, whose pip fetches them.
set -euo pipefail
mkdir -p "$2"
folder=$(realpath "$2")
rm -rf "$folder/root" "$folder/packages"

suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
mmdebstrap --quiet --variant=extract --architectures=arm64 --skip=check/qemu \
  --include=python3,libpython3-dev,libgomp1,libstdc++6 "$suite" "$folder/root"
version=$(readlink "$folder/root/usr/bin/python3")

packages=$("$1" -c "import tomllib
print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'])")
# shellcheck disable=SC2086
"$1" -m pip install --quiet --target "$folder/packages" --python-version "${version#python}" \
  --only-binary :all: --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
  $packages gensim hypothesis pandas pytest

# With -0, sys.executable is this script, so child processes are emulated too.
cat > "$folder/python" <<END
#!/bin/sh
export PYTHONHOME="$folder/root/usr" PYTHONPATH="\$PYTHONPATH:$folder/packages"
unset PYTHONDONTWRITEBYTECODE
exec qemu-aarch64 -cpu cortex-a72 -L "$folder/root" -0 "\$0" "$folder/root/usr/bin/python3" "\$@"
END
chmod +x "$folder/python"
