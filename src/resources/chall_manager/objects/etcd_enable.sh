# Every member does this. A step that another has taken fails, and does no harm.
until as_root authenticate; do
  as_root user/add
  echo '{"name": "root"}' | post role/add
  echo '{"user": "root", "role": "root"}' | post user/grant
  echo '{}' | post enable || sleep 1
done
touch "$ENABLED_FILE"
while :; do
  sleep 86400 &
  wait
done
