# The service keeps everything under chall/, which it creates.
[ -d "$DIR/chall" ] || set -- "$DIR"
for path in "$@" "$DIR/chall" "$DIR"/chall/*; do
  if [ -e "$path" ] && [ ! -w "$path" ]; then
    echo "User $(id -u) may not write to $path. Give that user the volume's files, or set run_as_root = true."
    exit 1
  fi
done
