until as_root authenticate; do
  echo "Waiting for $ETCD_URL"
  sleep 2
done
